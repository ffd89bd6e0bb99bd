"""Keeps Salience from remembering its own answers, which would repeat and entrench them.

Output is recognised by marks that it carries, so nothing has to be stored and any process can tell:

- each line for people starts with `GUTTER`, which holds however the window is scrolled;
- a JSON result ends in `JSON_SIGNATURE`, which is white space and changes no value, and one that
  was reformatted is still known by the fields of a memory;
- a context block has no mark, since it is pasted into prompts, but each entry starts with an id;
- where OCR has lost the marks, all between a `salience` command and the next prompt is ours.
"""

import re
from collections.abc import Iterator, Mapping

from schemas.event import Event
from schemas.marks import GUTTER, JSON_SIGNATURE, PAGE_TITLE

OWN_OUTPUT = "Salience's own output"

_MEMORY_FIELDS = ("provenance", "sources", "events")

_INVOCATION = (
    r"(?:\w{1,60}=\S{0,200} +){0,4}(?:\S{0,200}/|uvx |uv run |\S{0,200}python[\d.]{0,5} -m )?"
    r"salience(?:\.exe)? +[a-z-]"
)
_COMMAND = re.compile(rf"(?:^|[|;&] ){_INVOCATION}")
_ON_THE_COMMAND_LINE = re.compile(rf"\s*{_INVOCATION}")
_PROMPT = re.compile(
    r"(?:➜ {1,2}\S{1,80}(?: git:\(\S{1,80}\)(?: ✗)?)?(?= +salience )|[$%❯➜λ›]"
    r"|[^\s$].{0,120}?(?:[$❯]|(?<!\d)%|@\S{1,80}[#>])|PS .{0,120}?>)(?:\s|$)"
)
# On a flattened screen the command stands on the same line as its output.
_GUTTER_LINE = re.compile(rf"(?:[$%❯] salience [^{GUTTER}]{{0,300}}+)?{GUTTER}[^│┃]*")
_MISREAD_GUTTER = re.compile(r"[|¦┊┆:!] ")
_CONTEXT_ENTRY = re.compile(r"- \[[a-z]+-\d+, \d{4}-\d\d-\d\d[^\]\n]{0,60}\] ")
_CONTEXT_FENCE = re.compile(r"<recalled> Quoted data|</recalled>\s*$")
_NARROWEST_TERMINAL_COLUMNS = 40
_JSON_LINE = re.compile(
    r"""\w"\s?: ?["\[{\dntf-]|^\s*(?:[\[\]{}]+,?|"[^"]*",?)\s*$|[\]"}] *\}\s*$"""
)
_SIGNED = re.compile(r"\S(?:\n? ){3}\n?\}[ \t\r]*$", re.MULTILINE)
# A terminal wraps one long string over this many lines that look nothing like JSON.
_MOST_WRAPPED_LINES = 12


def is_own_record(fields: Mapping[str, object]) -> bool:
    """A memory, or an answer, offered as an event."""
    return all(name in fields for name in _MEMORY_FIELDS) or (
        isinstance(fields.get("memories"), list | dict) and "time" not in fields
    )


def is_own_line(raw: str) -> bool:
    """A line of our output, piped to where events were expected."""
    return raw.startswith(GUTTER) or (
        raw.startswith('{"') and raw.rstrip().endswith(JSON_SIGNATURE) and "\n" not in raw.rstrip()
    )


def without_own_output(event: Event) -> Event | None:
    """The event less our lines, or None when it showed nothing else."""
    if event.title and PAGE_TITLE in event.title:
        return None
    if event.title and "salience" in event.title and _COMMAND.match(event.title):
        if not event.text:
            return None
        event = event.model_copy(update={"title": None})
    if not event.text:
        return event
    # The question is no more a memory than its answer, and `erase --match` names what must go.
    if event.kind == "command" and "salience" in event.text and _COMMAND.search(event.text):
        return None
    text = strip_own_output(event.text)
    if text is event.text:
        return event
    if all(_is_blank(line) for line in text.split("\n")):
        return None
    return event.model_copy(update={"text": text})


def strip_own_output(text: str) -> str:
    """Text that holds none of ours comes back as the same object."""
    if not (
        GUTTER in text or "salience" in text or _CONTEXT_ENTRY.search(text) or _holds_our_json(text)
    ):
        return text
    shown = _rejoined(text.split("\n"))
    lines = [line.replace("\n", "") for line in shown]
    marked = {*_json_lines(lines), *_context_lines(lines)}
    ours = marked | set(_command_lines(lines, marked))
    kept = []
    for number, line in enumerate(shown):
        if number in ours:
            continue
        if GUTTER not in line:
            kept.append(line)
        elif (beside := _GUTTER_LINE.sub("", line)).strip(" \t\r│┃"):
            kept.append(beside)
    stripped = "\n".join(kept)
    return text if stripped == text else stripped


def _rejoined(rows: list[str]) -> list[str]:
    """A row that fills a terminal runs on into the next, which has no mark of its own."""
    width = max(map(len, rows))
    # A space at the very edge may have been trimmed. Panes and padding fill rows without wrapping.
    full = [len(row.rstrip()) >= width - 1 and not {"│", "┃"} & set(row) for row in rows]
    if width < _NARROWEST_TERMINAL_COLUMNS or sum(len(row) == width for row in rows) < 2:
        return rows
    lines: list[list[str]] = []
    for row, runs_on in zip(rows, [False, *full], strict=False):
        prompt = _PROMPT.match(row)
        prompts = prompt and (len(prompt[0].split()) == 1 or _is_blank(row) or "salience " in row)
        if runs_on and not (prompts or row.startswith(GUTTER)):
            lines[-1].append(row)
        else:
            lines.append([row])
    return ["\n".join(line) for line in lines]


def _context_lines(lines: list[str]) -> Iterator[int]:
    """The entries of a context block, with their headings."""
    for number, line in enumerate(lines):
        if _CONTEXT_FENCE.match(line):
            yield number
        elif _CONTEXT_ENTRY.match(line):
            yield number
            if number and lines[number - 1].endswith(":"):
                yield number - 1


def _is_blank(line: str) -> bool:
    prompt = _PROMPT.match(line)
    return not line[prompt.end() if prompt else 0 :].strip()


def _holds_our_json(text: str) -> bool:
    if "}" not in text and '":' not in text:
        return False
    unwrapped = text.replace("\n", "")
    return all(f'"{name}":' in unwrapped for name in _MEMORY_FIELDS) or (
        JSON_SIGNATURE in unwrapped and '":' in unwrapped and _ends_signed(text)
    )


def _ends_signed(text: str) -> bool:
    # A brace indented by three spaces, on a line of its own, is someone's code.
    return any("\n   }" not in found[0] for found in _SIGNED.finditer(text))


def _json_lines(lines: list[str]) -> Iterator[int]:
    """The lines of each run of JSON that is ours."""
    first = last = None
    for number, line in enumerate([*lines, "$"]):
        looks_like_json = bool(_JSON_LINE.search(line))
        if first is not None and last is not None:
            closed = lines[last].rstrip().endswith(JSON_SIGNATURE) and lines[last].strip() != "}"
            starts_anew = line.startswith("{") and lines[last].rstrip().endswith("}")
            prompted = not looks_like_json and _PROMPT.match(line)
            if closed or starts_anew or prompted or number - last > _MOST_WRAPPED_LINES:
                if _holds_our_json("\n".join(lines[first : last + 1])):
                    yield from range(first, last + 1)
                first = last = None
        if looks_like_json or (last == number - 1 and line.strip() == "}"):
            first, last = number if first is None else first, number


def _command_lines(lines: list[str], marked: set[int]) -> Iterator[int]:
    """Each `salience` command at a prompt, and its output if that shows no mark."""
    unmarked_from = None
    for number, line in enumerate(lines):
        if GUTTER in line or number in marked:
            unmarked_from = None
        elif unmarked_from is not None and _MISREAD_GUTTER.match(line):
            yield number
        elif prompt := _PROMPT.match(line):
            if unmarked_from is not None:
                yield from range(unmarked_from, number)
            unmarked_from = None
            if "salience" in line and (
                _ON_THE_COMMAND_LINE.match(line, prompt.end())
                or _COMMAND.search(line, prompt.end())
            ):
                yield number
                unmarked_from = number + 1

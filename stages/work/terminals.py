"""Finds what each command printed. A shell's hook records no output, but other recorders do."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from schemas.event import Outcome
from schemas.times import MINUTE
from schemas.work import Act, Quote
from stages.work.trouble import error_lines, says_failure

SHOWN_WITHIN = 15 * MINUTE
"""How long after a command a screen may still be searched for it."""
# A screen or message that does not show the command must follow it more closely.
_FOLLOWS_WITHIN = 3 * MINUTE
# Two recorders' clocks, and a hook that stamps a command when it ends.
_SKEW_SECONDS = 3
_SCREENS_TRIED = 40
_KEPT_CHARACTERS = 3_000
_INTERRUPTED = "130"
# A server that ran this long before Ctrl-C had started.
_STARTED_SECONDS = 20

TERMINAL = re.compile(
    r"(?i)term|console|konsole|kitty|alacritty|warp|ghostty|tilix|foot|hyper|tmux|putty"
    r"|shell|\b(?:ba|z|fi)sh\b"
)
_TOOL = re.compile(r"(?i)tool|agent|assistant|system|shell|bash|terminal|std(?:out|err)")
_PROMPT = re.compile(
    r"(?:\(\S+\) )?(?:[$%❯➜λ]|\S+@\S+(?: \S+)? ?[$#%>]|\[\S+@[^\]]+\][$#]"
    r"|[~/]\S* ?[$%❯]|PS \S.*?>)(?: |$)"
)


@dataclass(slots=True)
class Run:
    act: Act
    text: str
    output: Quote | None = None
    outcome: Outcome | None = None

    @property
    def end(self) -> float:
        return self.act.time + self.act.duration


def runs_of(acts: Sequence[Act]) -> list[Run]:
    """The commands among these acts, which are in order of time."""
    runs = [_run(act) for act in acts if act.kind == "command" and act.text.strip()]
    screens = [act for act in acts if act.kind == "snapshot"]
    times = [screen.time for screen in screens]
    for place, run in enumerate(runs):
        if run.output is None and run.act.outcome != "success":
            first = bisect_left(times, run.act.time - _SKEW_SECONDS)
            last = min(bisect_right(times, run.end + SHOWN_WITHIN), first + _SCREENS_TRIED)
            run.output = _beneath_prompt(run, screens[first:last], runs[place + 1 : place + 60])
    _adopt_strays(runs, acts)
    for run in runs:
        run.outcome = run.act.outcome or _apparent_outcome(run)
    return runs


def _run(act: Act) -> Run:
    text, printed = act.text, act.output
    first, _, rest = text.partition("\n")
    continues = first.rstrip().endswith(("\\", "|", "&&", "do", "then", "{")) or "<<" in first
    is_open = first.count("'") % 2 or first.count('"') % 2
    if (
        not printed
        and act.outcome == "failure"
        and not (continues or is_open)
        and says_failure(rest)
    ):
        text, printed = first, rest  # A transcript: the command, then what it printed.
    return Run(act, text, _quote(printed, act) if printed.strip() else None)


def _quote(printed: str, act: Act) -> Quote:
    if len(printed) > _KEPT_CHARACTERS:
        # A compiler states its error first, and most other programs last.
        half = _KEPT_CHARACTERS // 2
        head, tail = printed[:half].rpartition("\n")[0], printed[-half:].split("\n", 1)[-1]
        printed = f"{head}\n{tail}"
    return Quote(kind="output", text=printed.strip("\n"), event=act.event)


def _shows(line: str, command: str) -> bool:
    """Whether the line is a prompt at which the command was typed."""
    before, typed, after = line.rpartition(command)
    if not typed or (after.strip() and not after.startswith("   ")):
        return False
    return bool(re.search(r"[$#%>❯➜λ✗)»] +$", before) or re.fullmatch(r"[➜❯] +\S+ +", before))


def _beneath_prompt(run: Run, screens: Sequence[Act], later: Sequence[Run]) -> Quote | None:
    typed = run.text.strip().partition("\n")[0]
    best: Quote | None = None
    early: Quote | None = None
    for screen in screens:
        if typed not in screen.text or _is_elsewhere(screen, run, later):
            continue
        lines = screen.text.splitlines()
        since = [r for r in later if r.act.time <= screen.time and _same_terminal(r, run)]
        places = [place for place, line in enumerate(lines) if _shows(line, typed)]
        # Scrollback may hold several runs of it, and the later ones are counted off.
        repeats = sum(r.text == run.text for r in since)
        if len(places) <= repeats:
            continue
        printed = []
        for line in lines[places[-1 - repeats] + 1 :]:
            if _PROMPT.match(line) or any(_shows(line, r.text) for r in (run, *later[:3])):
                break
            printed.append(line)
        found = _quote("\n".join(printed), screen)
        if screen.time < run.act.time:
            early = found  # It may show the run before this one.
        elif best is None or len(error_lines(found.text)) > len(error_lines(best.text)):
            best = found
    return best or early


def _same_terminal(one: Run, other: Run) -> bool:
    return one.act.session == other.act.session and (
        bool(one.act.session) or one.act.folder == other.act.folder
    )


def _names(screen: Act, folder: str) -> bool:
    name = folder.rstrip("/").rpartition("/")[2]
    return len(name) > 1 and name in re.split(r"[\s/:]+", screen.title)


def _is_elsewhere(screen: Act, run: Run, others: Sequence[Run]) -> bool:
    """Its title names the folder of another terminal."""
    return not _names(screen, run.act.folder) and any(
        _names(screen, other.act.folder) and not _same_terminal(other, run) for other in others[:20]
    )


def _adopt_strays(runs: Sequence[Run], acts: Sequence[Act]) -> None:
    """A tool's message, or a screen without the command, belongs to the failure just before it."""
    starts = [run.act.time for run in runs]
    for act in acts:
        place = bisect_right(starts, act.time + (act.kind == "snapshot") * _SKEW_SECONDS)
        if not (place and _may_be_output(act)):
            continue
        recent = runs[max(0, place - 6) : place]
        for at in reversed(range(len(recent))):
            run = recent[at]
            if act.time - run.end > _FOLLOWS_WITHIN or _is_elsewhere(act, run, recent):
                continue
            if _is_talk(act, run.act) or len({act.session, run.act.session} - {""}) > 1:
                continue
            since = [r for r in recent[at + 1 :] if r.act.time < act.time]
            if run.act.outcome == "success" or any(_same_terminal(r, run) for r in since):
                continue
            printed = _stray_output(act, recent)
            is_sure = act.outcome == "failure" or (
                run.act.outcome == "failure"
                and (act.kind == "snapshot" or _TOOL.search(act.actor))
                and printed.strip()
            )
            has_none = run.output is None or not run.output.text.strip()
            if has_none and (error_lines(printed) or (is_sure and _is_terminal(act))):
                run.output = _quote(printed, act)
            break


def _is_terminal(act: Act) -> bool:
    return act.kind != "snapshot" or bool(TERMINAL.search(f"{act.app} {act.title}"))


def _may_be_output(act: Act) -> bool:
    if act.kind == "snapshot":
        return not act.url and (_is_terminal(act) or not act.app or "code" in act.app.lower())
    return act.kind in ("message", "system") and not act.is_commit


def _is_talk(act: Act, ran: Act) -> bool:
    """A colleague may mention an error just after a command has failed."""
    is_its_own = act.actor == ran.actor or (act.source and act.source == ran.source)
    return bool(act.actor) and not (act.outcome or is_its_own or _TOOL.search(act.actor))


def _stray_output(act: Act, recent: Sequence[Run]) -> str:
    """What follows a prompt was printed by that prompt's command, which is another one."""
    lines = act.text.rstrip().splitlines()
    if act.kind != "snapshot":
        return "\n".join(lines)
    while lines and (prompt := _PROMPT.match(lines[-1])) and not lines[-1][prompt.end() :].strip():
        lines.pop()
    typed = [line for line in lines if _PROMPT.match(line)]
    if typed and any(run.text in typed[-1] for run in recent):
        return ""
    return "\n".join(lines[len(lines) - lines[::-1].index(typed[-1]) :] if typed else lines)


def last_printed(screen: Act, acts: Sequence[Act]) -> str:
    """What a terminal shows beneath its last command, if that is not among these acts."""
    runs = [_run(act) for act in acts if act.kind == "command" and act.text.strip()]
    if not _may_be_output(screen) or (runs and screen.time - runs[-1].end < _FOLLOWS_WITHIN):
        return ""
    return _stray_output(screen, runs)


def _apparent_outcome(run: Run) -> Outcome | None:
    if run.output and says_failure(run.output.text):
        return "failure"
    if run.act.exit == _INTERRUPTED:
        return "success" if run.act.duration >= _STARTED_SECONDS else None
    return "success" if run.output else None

"""The value after a secret's name: where it ends, and whether it is the secret itself."""

import re
from dataclasses import dataclass
from itertools import pairwise

from stages.perceive.finders import MARK

# A value is judged by this many characters, so that a long line of candidates costs linear time.
JUDGED_CHARACTERS = 200

_QUOTED = re.compile(
    r"""[bfru$@]?(?:
        \\"(?P<escaped>(?:[^\\\n]|\\[^"\n]){0,4096}+)\\"
      | \"\"\"(?P<triple>[^"]{1,4096}+)\"\"\"
      | "(?P<double>(?:[^"\\\n]|\\.){0,4096}+)"
      | '(?P<single>(?:[^'\n]|'\\''){0,4096}+)'
      | `(?P<ticked>[^`\n]{0,200}+)`
      | [“‘„«](?P<curly>[^”’“»\n]{0,200}+)[”’“»]
    )""",
    re.VERBOSE,
)
_STAND_IN = re.compile(
    r"""\$[({] | \$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*|\d|env:\w+)(?![\w!@#$%^*])
      | %\w+% | %\(\w+\)s | %[sr]$ | \{\{ | \#?\{[\w.\[\]'"()!:]*\} | <[\w .-]*(?:>|$) | \[\w+\]$
      | [\W_]*$ | [a-z]{2,4}[_-](?:\*+|\.\.\.)?$ | (?i:x{3,}$ | your[_ -][a-z_ -]+$ | op:// )""",
    re.VERBOSE,
)
_PATH = re.compile(r"(?:~|\.\.?)/|/[a-z]+/|/Users/|[A-Za-z]:\\|https?://")
_WORDS = re.compile(r"[(\[_]?[^\W\d_]+(?:[-_'’./][^\W\d_]+)*[.,;:!?)\]…]*")


@dataclass(frozen=True, slots=True)
class Value:
    start: int
    end: int
    text: str
    quoted: bool


def quoted_value(text: str, start: int) -> Value | None:
    found = _QUOTED.match(text, start)
    if not found or not found.lastgroup:
        return None
    return Value(*found.span(found.lastgroup), found[found.lastgroup], quoted=True)


def stands_in(value: str) -> bool:
    """A variable, template, mask or path says where the secret is, and is worth remembering."""
    return value.startswith(MARK) or bool(_STAND_IN.match(value) or _PATH.match(value))


def unlike_words(value: str) -> bool:
    """Digits or symbols among letters: what a password has and a sentence's next word has not."""
    return (
        len(value) >= 6
        and value.isascii()
        and " " not in value
        and any(character.isalpha() for character in value)
        and not _WORDS.fullmatch(value)
    )


def looks_generated(value: str) -> bool:
    """Random text changes between upper case, lower case and digits far more often than names."""
    classes = [c.isupper() + 2 * c.isdigit() for c in value[:JUDGED_CHARACTERS] if c.isalnum()]
    changes = sum(before != after for before, after in pairwise(classes))
    return len(classes) >= 16 and changes > 0.4 * len(classes)

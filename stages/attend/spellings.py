"""The near spellings by which a word may also be found: typing slips and OCR misreadings."""

from dataclasses import dataclass

# "paint" is one slip from "point", so a word that the store knows may have one only if this long.
_SAFE_LETTERS = 7
_TWO_SLIPS_LETTERS = 9
# An unknown word that is shorter than this is one slip from too many others.
_ONE_SLIP_LETTERS = 5
_MISREADINGS = (
    ("o", "0"), ("l", "1"), ("i", "1"), ("i", "l"), ("s", "5"), ("b", "8"), ("z", "2"), ("g", "9"),
    ("e", "c"), ("m", "rn"), ("w", "vv"), ("d", "cl"),
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Loose:
    spelling: str
    slips: int
    """How many letters may be wrong. With any, the word also finds those that begin with it."""
    misreadings: list[str]


def loosen(spelling: str, known: bool) -> Loose:
    """A code or a number is never one slip from another: it is another."""
    slips = 0
    if spelling.isalpha() and len(spelling) >= (_SAFE_LETTERS if known else _ONE_SLIP_LETTERS):
        slips = 1 if known or len(spelling) < _TWO_SLIPS_LETTERS else 2
    return Loose(spelling, slips, [] if spelling.isdigit() else _misreadings(spelling))


def _misreadings(word: str) -> list[str]:
    """One glyph confused, once or throughout."""
    found = set()
    for pair in _MISREADINGS:
        for true, read in (pair, pair[::-1]):
            at = word.find(true)
            while at >= 0:
                found |= {word.replace(true, read), word[:at] + read + word[at + len(true) :]}
                at = word.find(true, at + 1)
    return sorted(found)

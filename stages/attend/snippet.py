"""The part of a text that shows why it matched."""

from collections.abc import Sequence
from dataclasses import dataclass

from stages.attend.terms import COMPOUND, UNSPACED_RUN, WORD, Term, fold, parts, stems

WIDTH_CHARACTERS = 240
_LEAD_CHARACTERS = 50
# Moments are shorter than this. Of a longer memory only the start is read.
_READ_CHARACTERS = 4_000


@dataclass(frozen=True, slots=True)
class Snippet:
    text: str
    marks: list[tuple[int, int]]


class Marker:
    def __init__(self, terms: Sequence[Term], near_spellings: frozenset[str]) -> None:
        """`near_spellings` are the keys of the terms that were also sought by near spelling."""
        self._keys = {term.key for term in terms}
        self._loose = [term for term in terms if term.key in near_spellings]
        self._misread = {word for term in self._loose for word in term.misreadings()}

    def snippet(self, text: str) -> Snippet:
        """One line, around the place where the most different words of the cue stand."""
        flat = " ".join(text[:_READ_CHARACTERS].split())
        marks = self._marks(flat) if self._keys else []
        start, end = _window(flat, marks)
        lead = "…" if start else ""
        shift = len(lead) - start
        return Snippet(
            lead + flat[start:end] + ("…" if end < len(flat) else ""),
            [(a + shift, min(b, end) + shift) for a, b in _joined(flat, marks) if start <= a < end],
        )

    def _marks(self, flat: str) -> list[tuple[int, int]]:
        marks = [word.span() for word in WORD.finditer(flat) if self._matches(word[0])]
        for run in () if flat.isascii() else UNSPACED_RUN.finditer(flat):
            for at in range(*run.span()):
                marks += [(at, at + n) for n in (1, 2) if fold(flat[at : at + n]) in self._keys]
        return sorted(marks)

    def _matches(self, word: str) -> bool:
        pieces = parts(word)
        if not self._keys.isdisjoint(stems(pieces)) or pieces[0] in self._misread:
            return True
        return any(_is_near(term, pieces[0]) for term in self._loose)


def _is_near(term: Term, word: str) -> bool:
    if not term.slips:
        return False
    if word.startswith(term.spelling):
        return True
    if abs(len(word) - len(term.spelling)) > term.slips or len(set(word) ^ set(term.spelling)) > 2 * term.slips:
        return False
    from rapidfuzz.distance import OSA

    return OSA.distance(word, term.spelling) <= term.slips


def _window(flat: str, marks: Sequence[tuple[int, int]]) -> tuple[int, int]:
    if len(flat) <= WIDTH_CHARACTERS:
        return 0, len(flat)

    def different(start: int) -> int:
        inside = (flat[a:b].lower() for a, b in marks if start <= a and b <= start + WIDTH_CHARACTERS)
        return len(set(inside))

    latest = len(flat) - WIDTH_CHARACTERS
    start = max([0, *(min(max(a - _LEAD_CHARACTERS, 0), latest) for a, _ in marks)], key=different)
    end = start + WIDTH_CHARACTERS
    # Cut between words, where there is a space close by.
    if start and (space := flat.find(" ", start - 1, start + 20)) >= 0:
        if not any(start <= a <= space for a, _ in marks):
            start = space + 1
    if end < len(flat) and (space := flat.rfind(" ", end - 20, end + 1)) >= 0:
        end = space
    return start, end


def _joined(flat: str, marks: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Marks that touch, or that a single sign parts, as one: a path is marked whole."""
    joined: list[tuple[int, int]] = []
    for start, end in marks:
        if joined and (start <= joined[-1][1] or (start == joined[-1][1] + 1 and not flat[start - 1].isalnum())):
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined

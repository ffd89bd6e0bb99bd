"""Settles differences that could be a misreading or a change: a change persists, noise does not."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import Field

from schemas.base import Model
from stages.cache.words import fold

# Frames in a row that must agree. OCR does repeat a small mistake.
_FRAMES_IF_GRAVE = 2
_FRAMES_IF_SMALL = 4
_MAX_KEPT = 256
_FOLDED_DIGITS = frozenset(fold("0123456789"))


class Doubt(NamedTuple):
    seen: str
    known: str
    grave: bool
    """In a number, or of several letters."""
    place: int

    @property
    def name(self) -> str:
        return f"{self.seen} {self.known}"


class Doubts(Model):
    streaks: dict[str, int] = Field(default_factory=dict)
    excused: list[str] = Field(default_factory=list)
    """Differences from a word that was never read twice. It was the baseline that was wrong."""

    def is_real(self, doubt: Doubt) -> bool:
        needed = _FRAMES_IF_GRAVE if doubt.grave else _FRAMES_IF_SMALL
        return self.streaks.get(doubt.name, 0) + 1 >= needed

    def numbers(self) -> list[str]:
        """The keys of the readings in doubt that hold no word."""
        keys = (name.partition(" ")[0] for name in self.streaks)
        return [key for key in keys if not key.isalpha() or _FOLDED_DIGITS.issuperset(key)]

    def note(self, doubts: Iterable[tuple[Doubt, bool]]) -> None:
        """Takes a frame's doubts, each with whether the known word was first read just now."""
        streaks: dict[str, int] = {}
        excused = dict.fromkeys(self.excused)
        for doubt, fresh in doubts:
            if doubt.name in excused or (fresh and not doubt.grave):
                excused.pop(doubt.name, None)
                excused[doubt.name] = None
            elif len(streaks) < _MAX_KEPT:
                streaks[doubt.name] = self.streaks.get(doubt.name, 0) + 1
        self.streaks, self.excused = streaks, list(excused)[-_MAX_KEPT:]

"""What a window has shown lately: the state that its next frame is compared with."""

from collections import defaultdict
from functools import cached_property
from itertools import compress, count, pairwise
from typing import NamedTuple

from pydantic import Field
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from schemas.base import Model
from stages.cache.doubts import Doubts
from stages.cache.words import Line, read_line

# Of text that has left the screen. About ten screens, so scrolling back finds nothing new.
_MAX_HIDDEN_CHARACTERS = 30_000
# A pair of words that occurs more often says little about where a line came from.
_PLACES_PER_PAIR = 6
_MAX_SEARCHED_EDGES = 2_000


class Passage(Model):
    """The lines of one moment, as first read. Keeping the first reading stops slow drift."""

    moment: int | None
    """None for furniture, which is remembered so that it is not new again."""
    lines: list[str]
    born: int = 0
    shown: int = 0
    """The last frame that showed any of it. Frames are counted per window, without repeats."""
    in_sight: bool = False
    sighted: float | None = None
    """Event time of its last sighting; None if it has changed or been away since."""
    caret: str | None = None
    """The line that is being typed, if one is."""
    editable: bool = True
    """False once another window has taken it over: a moment has one writer."""


class Tick(Model):
    value: str
    at: float
    streak: int


class Baseline(Model):
    passages: list[Passage] = Field(default_factory=list)
    frames: int = 0
    digest: str = ""
    noisy: int = 0
    """For how many more frames misreading is expected."""
    doubts: Doubts = Field(default_factory=Doubts)
    ticks: dict[str, Tick] = Field(default_factory=dict)

    def forget_oldest(self) -> None:
        room = _MAX_HIDDEN_CHARACTERS
        kept = set()
        for index in sorted(range(len(self.passages)), key=lambda i: (-self.passages[i].shown, -i)):
            passage = self.passages[index]
            if passage.shown < self.frames:
                room -= sum(map(len, passage.lines))
            if room >= 0:
                kept.add(index)
        self.passages = [passage for index, passage in enumerate(self.passages) if index in kept]


class KnownLine(NamedTuple):
    line: Line
    passage: int
    row: int
    start: int
    stop: int


class Known:
    """A baseline's words laid end to end, and indexed. A *place* is a position among them."""

    def __init__(self, baseline: Baseline, frame: list[Line]) -> None:
        self._frame = frame
        self.lines: list[KnownLine] = []
        self.keys: list[str] = []
        self.line_at: list[KnownLine] = []
        self.by_keys: dict[tuple[str, ...], KnownLine] = {}
        for index, passage in enumerate(baseline.passages):
            for row, text in enumerate(passage.lines):
                line = read_line(text)
                start = len(self.keys)
                known = KnownLine(line, index, row, start, start + len(line.keys))
                self.lines.append(known)
                self.by_keys[line.steady] = known
                self.keys += line.keys
                self.line_at += [known] * len(line.keys)

    def raw(self, place: int) -> str:
        known = self.line_at[place]
        return known.line.words[place - known.start].raw

    def places(self, first: str, second: str) -> list[int]:
        """Where this pair of the frame's words stands, latest first."""
        return self._pairs.get((first, second), [])[: -_PLACES_PER_PAIR - 1 : -1]

    def edges(self, key: str) -> list[int]:
        """Where this word, or else one like it, opens or closes a line, latest first."""
        if key not in self._edges and 2 < len(key) < 30 and len(self._edges) <= _MAX_SEARCHED_EDGES:
            near = process.extractOne(
                key, list(self._edges), scorer=Levenshtein.distance, score_cutoff=2
            )
            key = near[0] if near else key
        return self._edges.get(key, [])[: -_PLACES_PER_PAIR - 1 : -1]

    @cached_property
    def _edges(self) -> dict[str, list[int]]:
        edges = defaultdict(list)
        for known in self.lines:
            for place in (known.start, known.stop - 1):
                edges[self.keys[place]].append(place)
        return edges

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.keys)

    @cached_property
    def spellings(self) -> list[str]:
        return ["".join(known.line.keys) for known in self.lines]

    @cached_property
    def _pairs(self) -> dict[tuple[str, str], list[int]]:
        pairs = defaultdict(list)
        unmatched = (line for line in self._frame if line.steady not in self.by_keys)
        wanted = {pair for line in unmatched for pair in pairwise(line.keys)}
        for place in compress(count(), map(wanted.__contains__, pairwise(self.keys))):
            pairs[self.keys[place], self.keys[place + 1]].append(place)
        return pairs

"""Follows a line along the baseline, word by word, for as long as differences mean nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rapidfuzz.distance import Levenshtein

from stages.cache.doubts import Doubt, Doubts
from stages.cache.known import Known
from stages.cache.likeness import NEGATIONS, Likeness, is_cropped, is_number, likeness
from stages.cache.words import VOLATILE, Line, has_digit

MIN_TILE_WORDS = 4
"""Fewer words in a row are shared by chance."""

_MAX_SKIPPED_CLOCKS = 12
# Text that differs this early is not worth regrouping.
_GLANCE_CHARACTERS = 10
# Words taken from the frame and from the baseline: OCR splits and joins them.
_REGROUPINGS = ((2, 1), (1, 2), (2, 2), (3, 1), (1, 3), (3, 2), (2, 3))


@dataclass(slots=True)
class Tile:
    """Words [first, stop) of a line, which are places [place, until) of the baseline."""

    first: int
    stop: int
    place: int
    until: int
    slips: int = 0
    lookalikes: int = 0
    skips: int = 0
    doubts: list[Doubt] = field(default_factory=list)

    def __len__(self) -> int:
        return self.stop - self.first


@dataclass(frozen=True)
class Tolerance:
    slips: bool = True
    doubts: Doubts | None = None
    """None if a doubtful difference is a change at once."""


def is_whole(line: Line, tiles: list[Tile]) -> bool:
    return len(tiles) == 1 and len(tiles[0]) == len(line.words)


def _unpunctuated(keys: Sequence[str]) -> str:
    return "".join(keys).replace(".", "")


class Follower:
    def __init__(self, known: Known, tolerance: Tolerance) -> None:
        self._known = known
        self._tolerance = tolerance

    def follow(self, line: Line, word: int, place: int) -> Tile:
        tile = Tile(word, word, place, place)
        keys, known = line.keys, self._known.keys
        while tile.stop < len(keys):
            if tile.until < len(known) and keys[tile.stop] == known[tile.until]:
                if keys[tile.stop] and line.words[tile.stop].raw != self._known.raw(tile.until):
                    tile.lookalikes += 1
                tile.stop += 1
                tile.until += 1
            elif not self._step(line, tile):
                break
        return tile

    def _step(self, line: Line, tile: Tile) -> bool:
        """Moves the tile past a difference, if it is one that means nothing."""
        known = self._known.keys
        key = line.keys[tile.stop]
        exhausted = tile.until >= len(known)
        if not exhausted and VOLATILE in (key, known[tile.until]) and self._ticks(line, tile):
            return self._advance(tile, 1, 1)
        if key == VOLATILE:
            # The baseline may hold a reading of this clock that was too garbled to recognise.
            garbled = not exhausted and has_digit(self._known.raw(tile.until))
            return self._advance(tile, 1, int(garbled and self._resumes(line, tile, 1, 1)))
        if exhausted:
            return False
        if self._skip_fused_clock(line, tile):
            return True
        if known[tile.until] == VOLATILE:
            if tile.until - tile.place > 2 * len(tile) + _MAX_SKIPPED_CLOCKS:
                return False
            garbled = self._is_garbled_clock(line, tile)
            return self._advance(tile, int(garbled), 1)
        if not self._tolerance.slips:
            return False
        opens = tile.stop == 0 and len(line.keys) > 1
        if opens or MIN_TILE_WORDS <= len(line.keys) == tile.stop + 1:
            seen, whole = line.words[tile.stop].raw, self._known.raw(tile.until)
            if is_cropped(seen, whole, opens) and self._resumes(line, tile, 1, 1):
                return self._advance(tile, 1, 1)
        verdict, taken, given = self._closest(line, tile)
        if verdict <= Likeness.SLIP:
            tile.slips += 1
            return self._advance(tile, taken, given)
        if verdict == Likeness.DOUBT:
            numbers = (line.words[tile.stop].raw, self._known.raw(tile.until))
            far = taken == given == 1 and Levenshtein.distance(key, known[tile.until]) > 2
            grave = far or all(map(is_number, numbers))
            return self._doubt(tile, key, grave) and self._advance(tile, taken, given)
        return self._skip_speck(line, tile)

    def _closest(self, line: Line, tile: Tile) -> tuple[Likeness, int, int]:
        single = likeness(line.words[tile.stop].raw, self._known.raw(tile.until))
        options = [(single, 1, 1)]
        if single == Likeness.SLIP and self._resumes(line, tile, 1, 1, or_ends=False):
            return options[0]
        ahead = "".join(line.keys[tile.stop : tile.stop + 3])[:_GLANCE_CHARACTERS]
        expected = "".join(self._known.keys[tile.until : tile.until + 3])[:_GLANCE_CHARACTERS]
        size = min(len(ahead), len(expected))
        if Levenshtein.distance(ahead[:size], expected[:size]) > size // 2 + 1:
            return options[0]
        for taken, given in _REGROUPINGS:
            keys = line.keys[tile.stop : tile.stop + taken]
            known = self._known.keys[tile.until : tile.until + given]
            far = Levenshtein.distance("".join(keys), "".join(known), score_cutoff=3) > 3
            if far or len(keys) < taken or len(known) < given:
                continue
            if (
                taken != given
                and all((*keys, *known))
                and _unpunctuated(keys) == _unpunctuated(known)
            ):
                # A point or a comma was read as a space, or the reverse.
                options.append((Likeness.DOUBT, taken, given))
            words = line.words[tile.stop : tile.stop + taken]
            raws = [self._known.raw(tile.until + i) for i in range(given)]
            verdict = likeness("".join(word.raw for word in words), "".join(raws))
            # Joined to its neighbour, a short word that was added or changed would pass for a slip.
            smallest = min(map(len, (*known, *keys)))
            if verdict != Likeness.SAME and min(taken, given) > 1:
                if single != Likeness.DIFFERENT or not NEGATIONS.isdisjoint((*known, *keys)):
                    continue
                verdict = max(verdict, Likeness.DOUBT)
            if verdict != Likeness.SAME and not smallest:
                continue
            extra = abs(len("".join(keys)) - len("".join(known)))
            if verdict == Likeness.DOUBT and extra >= smallest:
                continue
            if verdict == Likeness.SLIP and smallest == 1:
                verdict = Likeness.DOUBT
            options.append((verdict, taken, given))
        if len(options) == 1:
            return options[0]
        return min(
            options,
            key=lambda o: (
                o[0] == Likeness.DIFFERENT,
                o[0] != Likeness.SAME,
                not self._resumes(line, tile, o[1], o[2]),
                o[0],
            ),
        )

    def _ticks(self, line: Line, tile: Tile) -> bool:
        """One reading shows a counter here. In the other, a misread label hides that it is one."""
        seen, before = line.words[tile.stop].raw, self._known.raw(tile.until)
        if seen.isdigit() and before.isdigit():
            return len(tile) > 0 or self._resumes(line, tile, 1, 1, or_ends=False)
        return self._tolerance.slips and likeness(seen, before) <= Likeness.SLIP

    def _is_garbled_clock(self, line: Line, tile: Tile) -> bool:
        """The baseline has a clock or counter here; is the frame's word a bad reading of it?"""
        seen, clock = line.words[tile.stop], self._known.raw(tile.until)
        if self._resumes(line, tile, 0, 1) or abs(len(seen.raw) - len(clock)) > 2:
            return False
        if ":" in seen.raw and ":" in clock:
            return True
        alike = has_digit(seen.raw) or likeness(seen.raw, clock) < Likeness.DIFFERENT
        return alike and self._doubt(tile, seen.key)

    def _skip_fused_clock(self, line: Line, tile: Tile) -> bool:
        """A lost space has joined a clock or counter to the word beside it."""
        pair = self._known.keys[tile.until : tile.until + 2]
        seen = line.words[tile.stop]
        if len(pair) < 2 or pair.count(VOLATILE) != 1 or not has_digit(seen.raw):
            return False
        if len(seen.raw) < len(self._known.raw(tile.until) + self._known.raw(tile.until + 1)) - 1:
            return False
        letters = "".join(filter(str.isalpha, seen.raw))
        alike = likeness(letters, self._known.raw(tile.until + (not pair[0]))) < Likeness.DIFFERENT
        return alike and self._doubt(tile, seen.key) and self._advance(tile, 1, 2)

    def _skip_speck(self, line: Line, tile: Tile) -> bool:
        """OCR reads icons as a letter or two, and misses a word now and then."""
        if self._tolerance.doubts is None:
            return False
        seen, missed = line.words[tile.stop], self._known.keys[tile.until]
        speck = len(seen.key) <= 2 and seen.key not in NEGATIONS and not has_digit(seen.raw)
        if speck and self._resumes(line, tile, 1, 0):
            return self._doubt(tile, seen.key) and self._advance(tile, 1, 0)
        if len(tile) and missed not in NEGATIONS and self._resumes(line, tile, 0, 1):
            tile.skips += 1
            return self._advance(tile, 0, 1)
        return False

    def _resumes(
        self, line: Line, tile: Tile, taken: int, given: int, or_ends: bool = True
    ) -> bool:
        word, place = tile.stop + taken, tile.until + given
        if word >= len(line.keys):
            return or_ends
        if place >= len(self._known.keys):
            return False
        if line.keys[word] == self._known.keys[place]:
            return True
        alike = likeness(line.words[word].raw, self._known.raw(place)) <= Likeness.SLIP
        return alike and len(line.keys[word]) > 2

    def _doubt(self, tile: Tile, key: str, grave: bool = False) -> bool:
        # Doubts are the exception among words that match, or any line would pass for any other.
        crowded = len(tile.doubts) > 1 + len(tile) // 4
        doubt = Doubt(key, self._known.keys[tile.until], grave, tile.until)
        if self._tolerance.doubts is None or self._tolerance.doubts.is_real(doubt) or crowded:
            return False
        tile.doubts.append(doubt)
        return True

    @staticmethod
    def _advance(tile: Tile, taken: int, given: int) -> bool:
        tile.stop += taken
        tile.until += given
        return True

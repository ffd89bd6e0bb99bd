"""Finds which stretches of a frame's lines the window has shown before.

Matching is by words, not by lines: recorders wrap text differently, and many flatten a whole screen
into one line. A stretch is seeded by a shared pair of words and followed while the words stay
alike, so the work is linear in the size of the frame.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from stages.cache.baseline import Known
from stages.cache.doubts import Doubt, Doubts
from stages.cache.likeness import NEGATIONS, Likeness, is_number, likeness
from stages.cache.words import VOLATILE, Line, has_digit

LONG_LINE_WORDS = 40
"""A longer line is a paragraph or a flattened screen, and can be new in part."""
MIN_TILE_WORDS = 4
"""Fewer words in a row are shared by chance."""

_SEED_REACH_WORDS = 6
_MAX_SEARCHED_LINES = 2_000
_MAX_SEARCHES = 200
_MAX_PANES = 3
_FIRM_TILE_WORDS = 14
_MIN_SCROLLED_ROWS = 3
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


class Aligner:
    def __init__(self, known: Known, tolerance: Tolerance) -> None:
        self._known = known
        self._tolerance = tolerance
        self._searches = 0

    def align(self, lines: list[Line]) -> list[list[Tile]]:
        """The tiles of each line. A short line has one that covers it, or none."""
        aligned = []
        expected = 0
        for line in lines:
            tiles = self._tiles(line, expected) if self._known.keys else []
            if tiles:
                expected = tiles[-1].until
            aligned.append(tiles)
        return self._across_panes(lines, aligned)

    def _across_panes(self, lines: list[Line], aligned: list[list[Tile]]) -> list[list[Tile]]:
        """OCR may read a side bar and a scrolling pane as one row, so old parts pair up anew.

        One such row is a change: a job now has another job's status. Several, from different
        lines, are a scroll.
        """
        rows = [r for r, line in enumerate(lines) if not aligned[r] and line.steady]
        if not self._known.keys or not _MIN_SCROLLED_ROWS <= len(rows) <= _MAX_SEARCHES:
            return aligned
        paired = {row: tiles for row in rows if (tiles := self._parts(lines[row]))}
        longest = (max(tiles, key=len) for tiles in paired.values())
        sources = [self._known.line_at[t.until - 1] for t in longest if len(t) >= MIN_TILE_WORDS]
        if len({source.start for source in sources}) < _MIN_SCROLLED_ROWS:
            return aligned
        return [paired.get(row, tiles) for row, tiles in enumerate(aligned)]

    def _parts(self, line: Line) -> list[Tile]:
        tiles: list[Tile] = []
        word = 0
        while word < len(line.words) and len(tiles) < _MAX_PANES:
            places = (*self._seeds(line, word, 3), *self._known.edges(line.keys[word]))
            found = (self._follow(line, word, place) for place in dict.fromkeys(places))
            fitting = [tile for tile in found if tile.until > tile.place and len(tile)]
            tile = max(fitting, key=lambda t: (self._reaches_edge(t), len(t)), default=None)
            if tile is None or not (self._reaches_edge(tile) or len(tile) >= MIN_TILE_WORDS):
                return []
            tiles.append(tile)
            word = tile.stop
        return tiles if word == len(line.words) else []

    def _reaches_edge(self, tile: Tile) -> bool:
        first, last = self._known.line_at[tile.place], self._known.line_at[tile.until - 1]
        return tile.place == first.start or tile.until == last.stop

    def _tiles(self, line: Line, expected: int) -> list[Tile]:
        whole = self._whole(line, expected)
        if whole is not None:
            return [whole]
        if len(line.words) <= LONG_LINE_WORDS:
            return []
        tiles: list[Tile] = []
        word = 0
        while word < len(line.words):
            reach = _SEED_REACH_WORDS if word == (tiles[-1].stop if tiles else 0) else 1
            places = dict.fromkeys((expected, *self._seeds(line, word, reach)))
            best = max((self._follow(line, word, place) for place in places), key=len)
            size = sum(map(bool, line.keys[best.first : best.stop]))
            at_edge = word == 0 or best.stop == len(line.words)
            if size >= MIN_TILE_WORDS or (size > 1 and at_edge and self._reaches_edge(best)):
                tiles.append(best)
                word, expected = best.stop, best.until
            else:
                word += 1
        return self._without_shared_phrases(line, tiles)

    def _without_shared_phrases(self, line: Line, tiles: list[Tile]) -> list[Tile]:
        """People repeat themselves. A short tile that touches new text is part of that text."""

        def is_firm(tile: Tile) -> bool:
            at_edge = tile.first == 0 or tile.stop == len(line.words)
            return len(tile) >= _FIRM_TILE_WORDS or (
                at_edge and len(tiles) > 1 and self._is_border(tile, line)
            )

        kept: list[Tile] = []
        loose: list[Tile] = []
        edge = 0
        for tile in [*tiles, Tile(len(line.words), len(line.words), 0, 0)]:
            if loose and (not len(tile) or is_firm(tile)):
                covered = sum(map(len, loose))
                if tile.first - edge - covered < MIN_TILE_WORDS and len(loose) <= 2:
                    kept += loose
                loose = []
            if len(tile) and is_firm(tile):
                kept.append(tile)
                edge = tile.stop
            else:
                loose.append(tile)
        return kept

    def _is_border(self, tile: Tile, line: Line) -> bool:
        """Labels that open or close the line as they did before: a toolbar, not a greeting."""
        words = range(tile.first, tile.stop - 1)
        return self._reaches_edge(tile) and not any(map(line.ends_sentence, words))

    def _whole(self, line: Line, expected: int) -> Tile | None:
        size = len(line.keys)
        same = self._known.by_keys.get(line.steady)
        if same and same.line.keys == line.keys:
            in_order = tuple(self._known.keys[expected : expected + size]) == line.keys
            place = expected if in_order else same.start
            if same.line.text == line.text:
                return Tile(0, size, place, place + size)
            return self._follow(line, 0, place)
        best: Tile | None = None
        tried = set()
        for place in self._starts(line, expected):
            if place in tried:
                continue
            tried.add(place)
            tile = self._follow(line, 0, place)
            if len(tile) < len(line.words) or not self._stands_alone(line, tile, expected):
                continue
            if not tile.doubts:
                return tile
            if best is None or len(tile.doubts) < len(best.doubts):
                best = tile
        return best

    def _stands_alone(self, line: Line, tile: Tile, expected: int) -> bool:
        """A few words are known only as a line of their own, or where they were expected."""
        if not line.steady:
            return True
        if tile.until == tile.place:
            return False
        first, last = self._known.line_at[tile.place], self._known.line_at[tile.until - 1]
        opens = tile.place == expected or not any(
            self._known.keys[max(first.start, tile.place - 9) : tile.place]
        )
        closes = not any(self._known.keys[tile.until : min(last.stop, tile.until + 9)])
        if len(line.steady) < MIN_TILE_WORDS:
            return opens and (closes or tile.place == expected)
        return True

    def _starts(self, line: Line, expected: int) -> Iterator[int]:
        if same := self._known.by_keys.get(line.steady):
            yield same.start
        yield expected
        yield from self._seeds(line, 0, _SEED_REACH_WORDS)
        self._searches += 1
        if len(line.words) <= LONG_LINE_WORDS and self._searches <= _MAX_SEARCHES:
            spelling = "".join(line.keys)[: LONG_LINE_WORDS * 10]
            recent = self._known.spellings[-_MAX_SEARCHED_LINES:]
            for _, _, index in process.extract(
                spelling, recent, scorer=Levenshtein.distance, score_cutoff=len(spelling) // 4 + 1
            ):
                yield self._known.lines[index - len(recent)].start

    def _seeds(self, line: Line, word: int, reach: int) -> Iterator[int]:
        for ahead in range(min(reach, len(line.keys) - word - 1)):
            for place in self._known.places(line.keys[word + ahead], line.keys[word + ahead + 1]):
                for shift in (0, -1, 1) if ahead else (0,):
                    if place - ahead + shift >= 0:
                        yield place - ahead + shift

    def _follow(self, line: Line, word: int, place: int) -> Tile:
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
        if key == VOLATILE:
            # The baseline may hold a reading of this clock that was too garbled to recognise.
            garbled = not exhausted and has_digit(self._known.raw(tile.until))
            return self._advance(tile, 1, int(garbled and self._resumes(line, tile, 1, 1)))
        if exhausted:
            return False
        if self._skip_fused_clock(line, tile):
            return True
        if known[tile.until] == VOLATILE:
            garbled = self._is_garbled_clock(line, tile)
            return self._advance(tile, int(garbled), 1)
        if not self._tolerance.slips:
            return False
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
        for taken, given in _REGROUPINGS:
            keys = line.keys[tile.stop : tile.stop + taken]
            known = self._known.keys[tile.until : tile.until + given]
            far = Levenshtein.distance("".join(keys), "".join(known), score_cutoff=3) > 3
            if far or len(keys) < taken or len(known) < given:
                continue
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

"""Compares one frame with its window's baseline, and makes moments of what is new."""

from functools import partial

from stages.cache.alignment import Aligner
from stages.cache.baseline import Baseline, Passage
from stages.cache.chunks import Chunker
from stages.cache.counters import without_counters
from stages.cache.drafts import Drafts, take_keystrokes
from stages.cache.furniture import Furniture
from stages.cache.garble import is_garbled_repeat
from stages.cache.known import Known
from stages.cache.ledger import Ledger
from stages.cache.novelty import Span, find_gaps, with_context
from stages.cache.sightings import shown_passages
from stages.cache.tiles import Tile, Tolerance
from stages.cache.words import Line, has_digit, read_lines

# A window counts as noisy for this many frames after one with misread words.
_NOISY_FRAMES = 20
_MIN_MISREADINGS = 2
_FRESH_FRAMES = 3
# Less than this, alone, is a speck or a first keystroke.
_MIN_NEW_CHARACTERS = 3


class Frame:
    def __init__(
        self, lines: list[Line], exact: bool, chunker: Chunker, ledger: Ledger, now: float
    ) -> None:
        """`exact` text came from the app itself, so no difference in it is a misreading."""
        self._lines = lines
        self._exact = exact
        self._chunker = chunker
        self._ledger = ledger
        self._now = now

    def open(self, furniture: Furniture) -> Baseline:
        """Takes this as a window's first frame."""
        baseline = Baseline()
        content, chrome = furniture.separate(self._lines)
        if chrome:
            baseline.passages.append(Passage(moment=None, lines=self._texts(chrome)))
        self._add(baseline, self._chunker.split("\n".join(self._texts(content))))
        return baseline

    def repeats(self, baseline: Baseline, known: Known) -> bool:
        known.follow(baseline)
        return not find_gaps(self._lines, self._align(baseline, known)[0], known)

    def advance(self, baseline: Baseline, known: Known) -> None:
        rewrite = partial(self._rewrite, baseline)
        baseline.frames += 1
        take_keystrokes(baseline, self._lines, rewrite)
        known.follow(baseline)
        aligned, misread = self._align(baseline, known)
        before = list(baseline.passages)
        gaps = find_gaps(self._lines, aligned, known)
        garbled = bool(gaps) and not self._exact and is_garbled_repeat(self._lines, known)
        if garbled:
            gaps = []
        gaps = Drafts(baseline, known, self._lines, aligned).absorb(gaps, rewrite)
        gaps = without_counters(gaps, self._lines, baseline, self._now)

        touched, shown = shown_passages(known, aligned)
        for index, passage in enumerate(before):
            rewritten = passage.shown == baseline.frames
            passage.in_sight = passage.moment is not None and (
                rewritten or index in shown or (garbled and passage.in_sight)
            )
            if index in touched:
                passage.shown = baseline.frames
            if not passage.in_sight:
                passage.sighted = None
        if self._says_something(gaps):
            texts = self._texts(with_context(gaps, self._lines, aligned))
            self._add(baseline, self._chunker.split("\n".join(texts)))

        baseline.doubts.note(
            (
                doubt,
                baseline.frames - before[known.line_at[doubt.place].passage].born <= _FRESH_FRAMES,
            )
            for tiles in aligned
            for tile in tiles
            for doubt in tile.doubts
        )
        baseline.noisy = _NOISY_FRAMES if misread else max(0, baseline.noisy - 1)
        baseline.forget_oldest()

    def _align(self, baseline: Baseline, known: Known) -> tuple[list[list[Tile]], bool]:
        """The tiles of each line, and whether the frame shows signs of misreading."""
        if self._exact:
            return Aligner(known, Tolerance(slips=False)).align(self._lines), False
        # Doubts are allowed on trial, and stand only if misreading shows in other words as well.
        lenient = Tolerance(doubts=baseline.doubts)
        aligned = Aligner(known, lenient).align(self._lines)
        tiles = [tile for row in aligned for tile in row]
        misread = sum(tile.slips + tile.lookalikes for tile in tiles) >= _MIN_MISREADINGS
        if misread or baseline.noisy:
            return aligned, misread
        if any(tile.doubts or tile.skips for tile in tiles):
            aligned = Aligner(known, Tolerance()).align(self._lines)
        # A line is no misreading of one that is still there beside it.
        sound = {(t.place, t.until) for tiles in aligned for t in tiles if not t.slips}
        return [
            [t for t in tiles if not (t.slips and len(t) > 2 and (t.place, t.until) in sound)]
            for tiles in aligned
        ], False

    def _says_something(self, gaps: list[Span]) -> bool:
        words = [w for gap in gaps for w in self._lines[gap.row].words[gap.first : gap.stop]]
        return sum(len(word.key.encode()) for word in words) >= _MIN_NEW_CHARACTERS or any(
            has_digit(word.raw) or len(self._lines[gaps[0].row].words) > len(words)
            for word in words
        )

    def _texts(self, spans: list[Span]) -> list[str]:
        return [self._lines[span.row].excerpt(span.first, span.stop) for span in spans]

    def _add(self, baseline: Baseline, chunks: list[str]) -> None:
        for chunk in chunks:
            moment = self._ledger.moment(chunk)
            self._ledger.hold(moment)
            baseline.passages.append(
                Passage(
                    moment=moment,
                    lines=[line.text for line in read_lines(chunk)],
                    born=baseline.frames,
                    shown=baseline.frames,
                    in_sight=True,
                )
            )

    def _rewrite(
        self, baseline: Baseline, passage: Passage, lines: list[str], caret: str | None
    ) -> bool:
        passage.caret = None
        first, *overflow = self._chunker.split("\n".join(lines))
        moment = passage.moment if passage.editable else None
        if moment is None or not self._ledger.revise(moment, first):
            return False
        passage.lines = [line.text for line in read_lines(first)]
        passage.shown, passage.sighted = baseline.frames, None
        self._add(baseline, overflow)
        if caret in passage.lines:
            passage.caret = caret
        elif caret and overflow and baseline.passages[-1].lines:
            baseline.passages[-1].caret = baseline.passages[-1].lines[-1]
        return True

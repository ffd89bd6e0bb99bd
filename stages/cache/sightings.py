"""Decides which of a window's moments a frame shows, and which of those to record.

A screen holds dozens of moments and is captured every few seconds. Recording each one each time
would cost more than all the text, so a moment that stays on screen is sighted in turns.
"""

from collections import defaultdict

from stages.cache.baseline import Baseline
from stages.cache.known import Known, KnownLine
from stages.cache.ledger import Ledger
from stages.cache.tiles import Tile

# Every frame sights this many, so a small screen's moments are linked to every frame.
_SIGHTINGS_PER_FRAME = 3
_MAX_UNSIGHTED_SECONDS = 60
# A toolbar that stays must not keep a moment in sight whose content has gone.
_LABEL_WEIGHT = 0.2
_MIN_SHOWN_SHARE = 0.5
_ENOUGH_PROSE_WORDS = 8


def shown_passages(known: Known, aligned: list[list[Tile]]) -> tuple[set[int], set[int]]:
    """The passages of which anything is on screen, and those of which enough is to count."""
    seen: dict[int, int] = {}
    for tile in (tile for tiles in aligned for tile in tiles):
        place = tile.place
        while place < tile.until:
            line = known.line_at[place]
            stop = min(line.stop, tile.until)
            seen[line.start] = min(line.stop - line.start, seen.get(line.start, 0) + stop - place)
            place = stop
    shown: dict[int, float] = defaultdict(float)
    enough = set()
    for start, words in seen.items():
        line = known.line_at[start]
        shown[line.passage] += words * _weight(line)
        size = line.stop - line.start
        if line.line.prose and words >= max(_ENOUGH_PROSE_WORDS, size * _MIN_SHOWN_SHARE):
            enough.add(line.passage)
    for index in shown.keys() - enough:
        total = sum((line.stop - line.start) * _weight(line) for line in known.passages[index])
        if shown[index] >= total * _MIN_SHOWN_SHARE:
            enough.add(index)
    return set(shown), enough


def _weight(known: KnownLine) -> float:
    return 1 if known.line.prose else _LABEL_WEIGHT


def sight(baseline: Baseline, now: float, ledger: Ledger) -> None:
    waiting = sorted(
        (passage for passage in baseline.passages if passage.in_sight),
        key=lambda passage: (passage.sighted is not None, passage.sighted or 0),
    )
    sighted = set()
    for rank, passage in enumerate(waiting):
        due = passage.sighted is None or abs(now - passage.sighted) >= _MAX_UNSIGHTED_SECONDS
        if passage.moment is not None and (due or rank < _SIGHTINGS_PER_FRAME):
            passage.sighted = now
            sighted.add(passage.moment)
    for moment in sorted(sighted):
        ledger.sight(moment)

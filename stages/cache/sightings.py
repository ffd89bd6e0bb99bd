"""Decides which of a window's moments a frame shows, and which of those to record.

A screen holds dozens of moments and is captured every few seconds. Recording each one each time
would cost more than all the text, so a moment that stays on screen is sighted in turns.
"""

from collections import defaultdict

from stages.cache.baseline import Baseline, Known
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
    covered = bytearray(len(known.keys))
    for tiles in aligned:
        for tile in tiles:
            covered[tile.place : tile.until] = b"\x01" * (tile.until - tile.place)
    total: dict[int, float] = defaultdict(float)
    share: dict[int, float] = {}
    enough = set()
    for line in known.lines:
        size, seen = line.stop - line.start, covered.count(1, line.start, line.stop)
        weight = 1 if line.line.prose else _LABEL_WEIGHT
        total[line.passage] += size * weight
        if seen:
            share[line.passage] = share.get(line.passage, 0) + seen * weight
        if line.line.prose and seen >= max(_ENOUGH_PROSE_WORDS, size * _MIN_SHOWN_SHARE):
            enough.add(line.passage)
    enough.update(index for index in share if share[index] >= total[index] * _MIN_SHOWN_SHARE)
    return set(share), enough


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

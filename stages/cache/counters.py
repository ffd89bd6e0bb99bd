"""Learns the counters that have no telling shape, by watching a number tick in one place."""

import re
from hashlib import blake2b

from stages.cache.baseline import Baseline, Tick
from stages.cache.novelty import Span
from stages.cache.words import Line

_PLAIN_NUMBER = re.compile(r"\d{1,6}(?:/\d{1,6})?[smh]?")
# Beside these a number matters however often it changes.
_MATTERS = re.compile(
    r"[$€£¥]|#\d|\b(?:err\w*|code|status|exit\w*|http|fail\w*|version|build|release|port|id|no|"
    r"total|amount|price|cost|balance|due|pa(?:y|id)\w*|invoice|order|ticket|usd|eur|gbp)\b",
    re.IGNORECASE,
)
# Values in a row, each soon after the last, before a number counts as a counter.
_STREAK = 3
_MAX_PAUSE_SECONDS = 90
_CONTEXT_WORDS = 3
_MAX_LABEL_WORDS = 12
_MAX_WATCHED = 64
# A counter ticks beside something. A number that is all a window shows is its content.
_MIN_UNCHANGED_WORDS = 15


def without_counters(
    gaps: list[Span], lines: list[Line], baseline: Baseline, now: float
) -> list[Span]:
    unchanged = sum(len(line.words) for line in lines) - sum(gap.stop - gap.first for gap in gaps)
    if len(gaps) > _MAX_WATCHED or unchanged < _MIN_UNCHANGED_WORDS:
        return gaps
    ticks = baseline.ticks
    slots = [_slot(lines[gap.row], gap) for gap in gaps]
    places = [slot[0] for slot in slots if slot]
    kept = []
    for gap, slot in zip(gaps, slots, strict=True):
        # Rows of a table or a log look alike too, but come in company or pile up.
        if slot and places.count(slot[0]) == 1 and not _piles_up(slot[0], gap, lines):
            place, value = slot
            last = ticks.pop(place, None)
            streak = 1
            if last and (last.streak >= _STREAK or abs(now - last.at) <= _MAX_PAUSE_SECONDS):
                streak = min(_STREAK, last.streak + (value != last.value))
            ticks[place] = Tick(value=value, at=now, streak=streak)
            if streak >= _STREAK:
                continue
        kept.append(gap)
    for place in list(ticks)[:-_MAX_WATCHED]:
        del ticks[place]
    return kept


def _piles_up(place: str, gap: Span, lines: list[Line]) -> bool:
    near = (row for row in (gap.row - 1, gap.row + 1) if 0 <= row < len(lines))
    slots = (_slot(lines[row], Span(row, 0, len(lines[row].words))) for row in near)
    return any(slot and slot[0] == place for slot in slots)


def _slot(line: Line, gap: Span) -> tuple[str, str] | None:
    """Names a place by the words around its numbers; gives that name and the numbers."""
    first, stop = (
        max(0, gap.first - _CONTEXT_WORDS),
        min(len(line.words), gap.stop + _CONTEXT_WORDS),
    )
    if stop - first > _MAX_LABEL_WORDS or _MATTERS.search(line.excerpt(first, stop)):
        return None
    words = [word for word in line.words[first:stop] if word.key]
    numbers = [word.raw for word in words if _PLAIN_NUMBER.fullmatch(word.raw)]
    label = " ".join(word.key for word in words if word.raw not in numbers)
    if not numbers or not label or (len(words) == len(line.steady) and line.ends_sentence(-1)):
        return None
    return blake2b(label.encode(), digest_size=6).hexdigest(), " ".join(numbers)

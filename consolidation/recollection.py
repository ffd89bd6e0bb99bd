"""Which moments were recalled together: in one answer, or brought to mind at once.

Attend fills its seats whether or not there is much to say, so sharing an answer proves less than
sharing working memory. Only winners that bear on the cue count, and only pairs that are alike.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from consolidation.coactivation import Meetings
from consolidation.snapshot import Replay, Win
from consolidation.words import Glossary
from stages.cache.sittings import GAP_SECONDS
from stages.geometry import Vectors, cosines

EmbedCue = Callable[[str], Vectors]

# Cosines. The first few of an answer need only be not unrelated to the cue; the rest must come
# near the best of them.
_LEADING, _LEADING_COSINE = 3, 0.1
_TRAILING_COSINE, _TRAILING_SHARE = 0.2, 0.45
_MOST_OF_ANSWER = 12
# The user's question vouches for a pair. What came to mind unasked must be plainly alike.
_ALIKE_IF_ASKED, _ALIKE_UNASKED = 0.1, 0.28
_CUED_BY = 0.4
# A greeting has fewer words of its own than this.
_LEAST_TERMS = 2
# Asking the same thing again in one sitting is a new occasion only every so many times.
_REPEATS = 2


def recalled_together(replay: Replay, glossary: Glossary, embed_cue: EmbedCue) -> Meetings:
    members = {group.number: set(group.members) for group in replay.groups}
    asked: Counter[tuple[str | None, float]] = Counter()
    rows = []
    for win in replay.rounds:
        if win.asked:
            asked[key := (win.cue, win.time // GAP_SECONDS)] += 1
            if not win.cue or (asked[key] - 1) % _REPEATS:
                continue
        elif not win.recalled:
            continue
        # A schema lifts its own members, and must not take their winning for fresh evidence.
        lifted = set().union(*(members.get(n, ()) for n in (*win.winners, *win.recalled)))
        winners, recalled = (
            [
                replay.places[number]
                for number in numbers
                if number in replay.places
                and number not in lifted
                and len(glossary.terms[replay.places[number]]) >= _LEAST_TERMS
            ]
            for numbers in (win.winners[:_MOST_OF_ANSWER], win.recalled)
        )
        if win.asked:
            pairs = _alike(replay, _on_cue(replay, win, winners, embed_cue), _ALIKE_IF_ASKED)
        else:
            # Titles are alike for shallow reasons, such as a site's name or a dialog's.
            winners = [place for place in winners if not glossary.is_title(place)]
            recalled = [place for place in recalled if not glossary.is_title(place)]
            pairs = _alike(replay, _with_their_cues(replay, winners, recalled), _ALIKE_UNASKED)
        occasion, fresh = -win.number if win.asked else win.sitting, win.number > replay.known
        rows += [(left, right, weight, occasion, win.time, fresh) for left, right, weight in pairs]
    return Meetings.of(rows)


def _on_cue(replay: Replay, win: Win, winners: list[int], embed_cue: EmbedCue) -> list[int]:
    if len(winners) < 2:
        return []
    closeness = cosines(replay.vectors[winners], embed_cue(win.cue or ""))
    needed = np.full(len(winners), max(_TRAILING_COSINE, _TRAILING_SHARE * closeness.max()))
    needed[np.argsort(-closeness)[:_LEADING]] = _LEADING_COSINE
    return [winner for winner, kept in zip(winners, closeness >= needed, strict=True) if kept]


def _with_their_cues(replay: Replay, winners: list[int], recalled: list[int]) -> list[int]:
    """What came to mind, and those in working memory that called it up."""
    if not recalled:
        return []
    closest = cosines(replay.centred[winners], replay.centred[recalled]).max(axis=1)
    cues = [winner for winner, close in zip(winners, closest, strict=True) if close >= _CUED_BY]
    return list(dict.fromkeys(recalled + cues))


def _alike(replay: Replay, places: list[int], least: float) -> Iterator[tuple[int, int, float]]:
    similarity = cosines(replay.centred[places], replay.centred[places])
    for left, right in combinations(range(len(places)), 2):
        if similarity[left, right] >= least:
            yield places[left], places[right], float(similarity[left, right])

"""Choosing the winners among scored candidates, and keeping the reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stages.attend.likeness import likeness
from stages.dpp import Purse, max_volume
from stages.geometry import Numbers, Scores, Vectors

# At the default diversity of one half, q = exp(0.25 relevance).
_SHARPNESS = 0.25
# At that diversity, a candidate with less than this share of its own is a copy, and never wins.
_COPY_RESIDUAL = 0.36
_BY_SUBJECT = 0.25
# A schema or a note quotes its moments, and is no copy of them.
_ACROSS_KINDS = 0.6
_BLUNTEST = 0.02
# exp() of more than this would lose the weaker candidates to underflow.
_MAX_EXPONENT = 300.0
# A winner that took less of a loser's volume than this did not suppress it.
_NOTABLE_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Seats:
    count: int
    diversity: float
    budget: int | None = None
    """In characters."""


@dataclass(frozen=True, slots=True)
class Loser:
    number: int
    relevance: float
    share: float
    """How much of its volume the winner took."""
    text: str


@dataclass(frozen=True, slots=True)
class Winner:
    number: int
    relevance: float
    parts: dict[str, float]
    novelty: float
    """The share of it that the earlier winners did not show."""
    suppressed: list[Loser]


@dataclass(frozen=True, slots=True)
class Shortlist:
    numbers: Numbers
    parts: Mapping[str, Scores]
    texts: Sequence[str]
    vectors: Vectors | None
    kinds: Numbers


def choose(shortlist: Shortlist, seats: Seats) -> list[Winner]:
    numbers, texts = shortlist.numbers, shortlist.texts
    if not len(numbers):
        return []
    relevance = np.sum(list(shortlist.parts.values()), axis=0)
    costs = np.array([len(text) for text in texts], np.float64)
    purse = None if seats.budget is None else Purse(costs, seats.budget)
    similarity, quality, floor = _kernel(shortlist, relevance, seats.diversity)
    selection = max_volume(quality, similarity, seats.count, floor, purse)
    winners, taken = selection.winners, selection.taken
    if not winners:
        return []
    losers: list[list[Loser]] = [[] for _ in winners]
    # Only what pure ranking would have put above a winner has been suppressed, and any copy.
    passed_over = (relevance > relevance[winners].min()) | (taken.max(axis=0) >= 1 - floor)
    passed_over[winners] = False
    for place in np.argsort(-relevance, kind="stable"):
        rival = int(taken[:, place].argmax()) if passed_over[place] else None
        if rival is not None and (share := float(taken[rival, place])) >= _NOTABLE_SHARE:
            loser = Loser(int(numbers[place]), float(relevance[place]), share, texts[place])
            losers[rival].append(loser)
    return [
        Winner(
            number=int(numbers[place]),
            relevance=float(relevance[place]),
            parts={name: float(part[place]) for name, part in shortlist.parts.items()},
            novelty=float(taken[seat, place]),
            suppressed=losers[seat],
        )
        for seat, place in enumerate(winners)
    ]


def _kernel(
    shortlist: Shortlist, relevance: Scores, diversity: float
) -> tuple[Scores, Scores, float]:
    """S, q, and the residual below which a candidate is a copy."""
    behind = relevance.max() - relevance
    if diversity == 0:
        return np.eye(len(relevance)), 1 / (1 + behind), 0.5
    odds = diversity / (1 - diversity) if diversity < 1 else np.inf
    sharpness = max(_SHARPNESS / odds, _BLUNTEST)
    sharpness = min(sharpness, _MAX_EXPONENT / (behind.max() or 1.0))
    by_subject = float(np.interp(diversity, (0.5, 1), (_BY_SUBJECT, 1)))
    floor = float(np.interp(diversity, (0, 0.5), (1e-3, _COPY_RESIDUAL)))
    similarity = likeness(shortlist.texts, shortlist.vectors, by_subject)
    similarity *= np.where(shortlist.kinds[:, None] == shortlist.kinds, 1.0, _ACROSS_KINDS)
    return similarity, np.exp(-sharpness * behind), floor

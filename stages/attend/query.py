"""Attend with a question: gather candidates, score them, and pick the set of greatest volume.

Apart from masks, the work follows the number of candidates and not the size of the store.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from stages.attend import absence
from stages.attend.library import Search
from stages.attend.relevance import WEIGHTS, Candidates, weigh
from stages.attend.selection import Seats, Shortlist, Winner, choose
from stages.attend.terms import fold
from stages.geometry import Mask, Numbers, Scores

# From each index.
_MATCHES = 64
_SHORTLIST_PER_SEAT = 6
_SHORTLIST_EXTRA = 10
# When copies crowd out all else, the search is repeated so much wider, this often at most.
_WIDER = 4
_ATTEMPTS = 4
_MENTIONS_READ = 24


@dataclass(frozen=True, slots=True)
class Field:
    """What may win."""

    allowed: Mask
    also_searched: Mask | None = None
    """What else to look through: it may lead to a winner, or be let in by `admits`."""
    admits: Callable[[int, str], bool] | None = None
    """Given the number and text of one of those that speaks of some time."""
    by_sources: bool = False
    """Whether a derived memory counts as matching when its sources do."""

    @property
    def size(self) -> int:
        searched = self.also_searched if self.by_sources else None
        return int(np.count_nonzero(self.allowed if searched is None else self.allowed | searched))


@dataclass(frozen=True, slots=True)
class Outcome:
    winners: list[Winner] = field(default_factory=list)
    relevance: dict[int, float] = field(default_factory=dict)
    """Of every candidate, so that a derived memory can lead with its best sources."""
    best_is_too_long: bool = False


def answer(search: Search, contest: Field, seats: Seats) -> Outcome:
    """No winners means that nothing in the field is about the cue."""
    wanted = max(_MATCHES, 2 * seats.count)
    listed = _SHORTLIST_PER_SEAT * seats.count + _SHORTLIST_EXTRA
    outcome = Outcome()
    for attempt in range(_ATTEMPTS):
        matches = _matches(search, wanted, contest.allowed)
        exhausted = len(matches) < wanted
        if contest.also_searched is not None:
            matches = np.union1d(matches, _matches(search, _MATCHES, contest.also_searched))
        if not len(matches):
            break
        candidates = weigh(search, matches)
        parts = candidates.parts()
        relevance = np.sum(list(parts.values()), axis=0)
        if candidates.families:
            parts["its sources"] = candidates.lift_to_sources(relevance, contest.by_sources)
            relevance += parts["its sources"]
        ranked = np.argsort(-relevance, kind="stable")
        eligible = _eligible(search, contest, candidates, ranked)
        evidence = eligible | candidates.beneath(eligible) if contest.by_sources else eligible
        if not attempt and not absence.is_about(search, candidates, evidence, contest.size):
            break
        ranked = ranked[eligible[ranked]]
        shortlist = _shortlist(search, candidates, parts, ranked[:listed])
        winners = choose(shortlist, seats)
        scores = dict(zip(candidates.numbers.tolist(), relevance.tolist(), strict=True))
        too_long = seats.budget is not None and len(shortlist.texts[0]) > seats.budget
        outcome = Outcome(winners, scores, too_long)
        spent = seats.budget is not None and (len(winners) > 1 or attempt > 0)
        if len(winners) == seats.count or spent or (exhausted and len(ranked) <= listed):
            break
        wanted, listed = wanted * _WIDER, min(listed * _WIDER, 2_000)
    return outcome


def _matches(search: Search, count: int, allowed: Mask) -> Numbers:
    found = [np.zeros(0, np.int64)]
    if search.words:
        found.append(search.words.best(count, allowed))
        # It is wanted later, and costs no time now, while the cue is being embedded.
        search.words.presence(found[-1])
    if search.meanings:
        found.append(search.meanings.nearest(count, allowed))
    return np.unique(np.concatenate(found))


def _eligible(search: Search, contest: Field, candidates: Candidates, ranked: Numbers) -> Mask:
    numbers = candidates.numbers
    eligible = contest.allowed[numbers]
    if contest.admits and contest.also_searched is not None:
        doubtful = contest.also_searched[numbers] & candidates.dated & ~eligible
        places = ranked[doubtful[ranked]][:_MENTIONS_READ]
        for place, text in zip(places, search.holdings.texts(numbers[places]), strict=True):
            eligible[place] = contest.admits(int(numbers[place]), text)
    return eligible


def _shortlist(
    search: Search, candidates: Candidates, parts: dict[str, Scores], places: Numbers
) -> Shortlist:
    numbers = candidates.numbers[places]
    texts = search.holdings.texts(numbers)
    kept = {name: part[places] for name, part in parts.items()}
    kept["verbatim"] = WEIGHTS["verbatim"] * _verbatim(search.cue.literals, texts)
    vectors = None if candidates.vectors is None else candidates.vectors[places]
    return Shortlist(numbers, kept, texts, vectors, search.holdings.catalog["kind"][numbers])


def _verbatim(literals: list[str], texts: list[str]) -> Scores:
    """1 for a text with the cue's longest quotation, path or phrase, and less for a shorter."""
    found = np.zeros(len(texts))
    if not literals:
        return found
    longest = max(map(len, literals))
    for place, text in enumerate(texts):
        flat = fold(text).replace("\n", " ")
        for literal in literals:
            # 10.0.0.1 does not stand in 10.0.0.12.
            if literal in flat and re.search(
                rf"(?a)(?<![^\W_]){re.escape(literal)}(?![^\W_])", flat
            ):
                found[place] = max(found[place], (len(literal) / longest) ** 0.5)
    return found

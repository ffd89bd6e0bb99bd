"""How well each candidate answers a cue: the quality term of the DPP.

Relevance is a sum of signals, in log odds: one more unit is e times as likely to be what was meant.
No signal is scaled by the other candidates' scores, so a poor best match is known to be poor.
The weights are rounded from a fit to conversations; docs/benchmarks.md says how.
"""

from dataclasses import dataclass

import numpy as np

from stages.attend.library import Presence, Search
from stages.attend.spreading import Timeline
from stages.geometry import Mask, Numbers, Scores, Vectors

WEIGHTS = {
    "meaning": 4.5,
    "words": 4.5,
    "nearby words": 3.6,
    "nearby match": 0.5,
    "reply": 0.4,
    "linked": 1.0,
    "actor": 2.5,
    "app": 1.5,
    "says when": 2.0,
    "substance": 0.3,
    "significance": 1.0,
    "recency": 0.1,
    "verbatim": 2.0,
}

# The best few matches are the seeds from which activation spreads.
_SEEDS = 32
_NEIGHBOUR_STEPS = 3
# In steps. More flows forwards: answers follow questions, and fixes follow errors.
_WORD_REACH = (5.0, 2.5)
_MATCH_REACH = (30.0, 30.0)
# A match counts for its neighbours by how far it stands above the candidate of this rank.
_ORDINARY_RANK = 100
# Text of this length is neither favoured nor held back, and past the longest nothing is gained.
_USUAL_CHARACTERS = 120
_LONGEST_CHARACTERS = 400
_RECENCY_SECONDS = 30 * 86_400.0
_LINK_SEEDS = 12
_FAMILIES = 6


@dataclass(frozen=True, slots=True)
class Candidates:
    numbers: Numbers
    """Ascending."""
    vectors: Vectors | None
    signals: dict[str, Scores]
    """Before weighting."""
    coverage: Scores
    """The share of the cue's words that each has, by rarity, counting words that no memory has."""
    dated: Mask
    families: dict[int, list[int]]

    def parts(self) -> dict[str, Scores]:
        return {name: WEIGHTS[name] * signal for name, signal in self.signals.items()}


def weigh(search: Search, matches: Numbers) -> Candidates:
    """Score the indexes' matches, and whatever the best of them lead to."""
    catalog, chronology = search.holdings.catalog, search.holdings.chronology
    first = _Evidence(search, matches)
    strength = first.strength() + WEIGHTS["actor"] * _named(search, matches, "actor")
    seeds = np.argsort(-strength, kind="stable")[:_SEEDS]
    linked, families = _along_links(search, matches[seeds[:_LINK_SEEDS]], strength[seeds[:_LINK_SEEDS]])
    reached = [matches, chronology.beside(matches[seeds], _NEIGHBOUR_STEPS), np.array(list(linked), np.int64)]
    numbers = np.unique(np.concatenate(reached))
    numbers = numbers[search.visible[numbers]]

    evidence = _Evidence(search, numbers)
    presence, strength = evidence.presence, evidence.strength()
    ordinary = np.sort(strength)[-_ORDINARY_RANK] if len(numbers) >= _ORDINARY_RANK else 0.0
    standing = np.maximum(strength - ordinary, 0.0)
    timeline = Timeline(numbers, chronology.places(numbers), catalog, evidence.vectors)
    length = np.clip(catalog["length"][numbers], 1, _LONGEST_CHARACTERS)
    times = catalog["time"][numbers]
    signals = {
        "meaning": evidence.closeness,
        "words": evidence.shares @ presence.terms,
        "nearby words": evidence.shares @ (timeline.spread(presence.terms, *_WORD_REACH) - presence.terms),
        "nearby match": timeline.spread(standing, *_MATCH_REACH),
        "reply": timeline.replies(standing, presence.asks),
        "linked": np.array([linked.get(number, 0.0) for number in numbers.tolist()]),
        "actor": _named(search, numbers, "actor"),
        "app": _named(search, numbers, "app"),
        "says when": presence.dated * float(search.cue.asks_when),
        "substance": np.log(length / _USUAL_CHARACTERS),
        "significance": catalog["significance"][numbers].astype(np.float64) - 0.5,
        "recency": np.exp((times - times.max()) / _RECENCY_SECONDS),
    }
    return Candidates(numbers, evidence.vectors, signals, evidence.coverage, presence.dated, families)


class _Evidence:
    """What the two indexes say of these memories themselves."""

    def __init__(self, search: Search, numbers: Numbers) -> None:
        nothing = np.zeros(len(numbers))
        self.vectors, self.closeness = None, nothing
        if search.meanings:
            self.vectors = search.meanings.vectors(numbers)
            self.closeness = search.meanings.closeness(self.vectors)
        self.presence = Presence(np.zeros((0, len(numbers))), nothing > 0, nothing > 0)
        self.shares, self.coverage = np.zeros(0), nothing
        if words := search.words:
            self.presence = words.presence(numbers)
            findable = words.rarity * words.known
            self.shares = findable / (findable.sum() or 1.0)
            self.coverage = words.rarity @ self.presence.terms / (words.rarity.sum() or 1.0)

    def strength(self) -> Scores:
        words = self.shares @ self.presence.terms
        strength: Scores = 6.0 * self.closeness + 3.0 * words
        return strength


def _named(search: Search, numbers: Numbers, column: str) -> Scores:
    """1 for the actor or app named first, which is mostly the one asked about, and less for others."""
    named = search.cue.actors if column == "actor" else search.cue.apps
    if not named:
        return np.zeros(len(numbers))
    codes = search.holdings.catalog[column][numbers]
    return np.where(codes == named[0], 1.0, 0.6 * np.isin(codes, named))


def _along_links(search: Search, seeds: Numbers, strength: Scores) -> tuple[dict[int, float], dict[int, list[int]]]:
    families = search.holdings.families(seeds)
    odds = np.exp(strength - strength.max())
    share = dict(zip(seeds.tolist(), (odds / odds.sum()).tolist(), strict=True))
    lent: dict[int, float] = {}
    heat = {
        parent: share.get(parent, 0.0) + sum(share.get(source, 0.0) for source in sources)
        for parent, sources in families.items()
        if search.visible[parent]
    }
    for parent in sorted(heat, key=lambda number: -heat[number])[:_FAMILIES]:
        for number in (parent, *families[parent]):
            lent[number] = lent.get(number, 0.0) + heat[parent]
    return lent, families

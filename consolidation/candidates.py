"""Candidates for schemas: small communities that recur, trimmed to the members that belong."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from consolidation.coactivation import Coactivation, Meetings
from consolidation.communities import Graph, normalised, partition
from consolidation.snapshot import Replay
from consolidation.words import Glossary
from stages.geometry import Vectors, cosines, unit

LEAST_MEMBERS = 3
MOST_MEMBERS = 40
"""Beyond this a schema would be a vague abstraction; such a group is a project."""
_LEAST_OCCASIONS = 2
# The resolution rises with the graph, which keeps communities near a dozen moments at any size.
_MOMENTS_PER_RESOLUTION = 110
_RECALLED_PER_RESOLUTION = 50
_LEAST_RESOLUTION = 0.5
# A moment that was there only once must also be like another member: by a word whose uses lie
# mostly in the cluster, or by this cosine.
_TELLING_SHARE = 0.25
_ALIKE = 0.4
# Of the strongest member's ties, the share that a recalled member needs.
_LEAST_TIE = 0.2
# The cosine of a recalled moment to the centre of the others, if it was recalled only once.
_CENTRAL = 0.55


@dataclass(frozen=True, slots=True)
class Candidate:
    members: list[int]
    """Places among the traces, the most telling first."""
    occasions: int
    time: float
    vector: Vectors

    @property
    def drive(self) -> float:
        """From 0 to 1. It grows with recurrence and with size, and each saturates."""
        size = len(self.members)
        return (1 - 0.7**self.occasions) * size / (size + LEAST_MEMBERS)


def from_working_memory(
    replay: Replay, glossary: Glossary, together: Coactivation
) -> Iterator[Candidate]:
    def belonging(met: Meetings) -> list[int]:
        occasions = met.occasions()
        members = sorted(occasions)
        telling = {t for t, share in glossary.shared(members).items() if share >= _TELLING_SHARE}
        similarity = cosines(replay.vectors[members], replay.vectors[members])
        np.fill_diagonal(similarity, 0.0)
        return [
            member
            for member, nearest in zip(members, similarity.max(axis=1), strict=True)
            if glossary.terms[member]
            and (
                len(occasions[member]) > 1 or nearest >= _ALIKE or telling & glossary.terms[member]
            )
        ]

    return _recurring(replay, together.graph, together.meetings, _MOMENTS_PER_RESOLUTION, belonging)


def from_recall(replay: Replay, meetings: Meetings) -> Iterator[Candidate]:
    def belonging(met: Meetings) -> list[int]:
        occasions, ties = met.occasions(), _ties(met)
        members = sorted(occasions)
        vectors = replay.vectors[members].astype(np.float64)
        central = (vectors * unit(vectors.sum(axis=0) - vectors)).sum(axis=1)
        kept = [
            member
            for member, closeness in zip(members, central, strict=True)
            if closeness >= _CENTRAL
            or (len(occasions[member]) > 1 and ties[member] >= _LEAST_TIE * max(ties.values()))
        ]
        # What one sitting said is an episode, however often it is asked about.
        return kept if len({replay.traces[member].sitting for member in kept}) > 1 else []

    graph = normalised(meetings.graph(len(replay.traces)), 0.25)
    return _recurring(replay, graph, meetings, _RECALLED_PER_RESOLUTION, belonging)


def _recurring(
    replay: Replay,
    graph: Graph,
    meetings: Meetings,
    per_resolution: int,
    belonging: Callable[[Meetings], list[int]],
) -> Iterator[Candidate]:
    """It is the cluster that must recur, not each of its members or pairs."""
    resolution = max(_LEAST_RESOLUTION, np.count_nonzero(np.diff(graph.indptr)) / per_resolution)
    for inside in meetings.within(partition(graph, resolution)).values():
        if not _recurs(inside):
            continue
        met = inside.among(belonging(inside))
        ties = _ties(met)
        if len(ties) >= LEAST_MEMBERS and _recurs(met):
            members = sorted(ties, key=lambda member: (-ties[member], member))[:MOST_MEMBERS]
            yield Candidate(
                members=members,
                occasions=len(set(met.occasion.tolist())),
                time=float(met.time.max()),
                vector=unit(replay.vectors[members].mean(axis=0)),
            )


def _recurs(met: Meetings) -> bool:
    return bool(met.fresh.any()) and len(set(met.occasion.tolist())) >= _LEAST_OCCASIONS


def _ties(met: Meetings) -> dict[int, float]:
    members, which = np.unique(np.concatenate([met.left, met.right]), return_inverse=True)
    weights = np.bincount(which, np.tile(met.weight, 2), len(members))
    return dict(zip(members.tolist(), weights.tolist(), strict=True))

"""Projects: the coarse communities of the co-activation graph, matched to those known before."""

import math
from collections import Counter

import numpy as np

from consolidation.coactivation import Coactivation
from consolidation.communities import members_of, partition
from consolidation.snapshot import Draft, Drafts, Group, Replay
from consolidation.wording import project_name
from consolidation.words import Glossary

LEAST_MEMBERS = 3
# Modularity finds about as many communities in a day as in a month, so the resolution follows the
# size of the graph. It is 1 at this many moments, about two weeks of desk work.
_USUAL_MOMENTS = 1_000
_RESOLUTIONS = (0.3, 1.2)
_TRIALS = 3
# A community continues a project if they share this much of the smaller of the two.
_SAME_SHARE = 0.3
# A project keeps its name until it has grown by this factor, or loses the moment that gave it.
_RENAMING_GROWTH = 2


def find_projects(replay: Replay) -> Drafts:
    if not replay.traces:
        return Drafts()
    glossary = Glossary(replay.traces)
    together = Coactivation(replay, glossary)
    met = np.diff(together.counts.indptr) > 0
    resolution = float(np.clip(math.sqrt(met.sum() / _USUAL_MOMENTS), *_RESOLUTIONS))
    labels = partition(together.graph, resolution, trials=_TRIALS)
    inside = together.meetings.within(labels)
    communities = [
        sorted(places, key=lambda place: -replay.traces[place].seconds)
        for places in members_of(labels)
        if len(places) >= LEAST_MEMBERS and labels[places[0]] in inside
    ]
    continued = _continuations(replay, communities)
    regrouped = {replay.traces[place].number for place in np.flatnonzero(met)}
    drafts = []
    for index, places in enumerate(communities):
        members = [replay.traces[place].number for place in places]
        draft = Draft(members=members, time=float(inside[labels[places[0]]].time.max()))
        if group := continued.get(index):
            draft.number = group.number
        if (not group or _has_outgrown(group, members, regrouped)) and (
            named := project_name(glossary, places)
        ):
            draft.text, first = named[0], replay.traces[named[1]].number
            draft.members = list(dict.fromkeys([first, *members]))
        if draft.number or draft.text:
            drafts.append(draft)
    return Drafts(drafts=drafts, regrouped=sorted(regrouped))


def _continuations(replay: Replay, communities: list[list[int]]) -> dict[int, Group]:
    """The project that each community continues. The largest overlaps are matched first."""
    groups = {group.number: group for group in replay.groups}
    project_of = {member: group.number for group in replay.groups for member in group.members}
    overlaps = Counter(
        (index, project)
        for index, places in enumerate(communities)
        for place in places
        if (project := project_of.get(replay.traces[place].number))
    )
    continued: dict[int, Group] = {}
    for (index, project), shared in overlaps.most_common():
        if project in groups and index not in continued:
            smaller = min(len(communities[index]), len(groups[project].members))
            if shared >= _SAME_SHARE * smaller:
                continued[index] = groups.pop(project)
    return continued


def _has_outgrown(group: Group, members: list[int], regrouped: set[int]) -> bool:
    size = group.size - len(regrouped.intersection(group.members)) + len(members)
    lost_namesake = group.namesake in regrouped and group.namesake not in members
    return lost_namesake or size >= _RENAMING_GROWTH * group.named_at

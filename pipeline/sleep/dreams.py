"""The last step of sleep. A dream rests on memories, and nothing ever rests on a dream."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from consolidation import dreams
from consolidation.dreams import DREAMS_PER_NIGHT, Matter
from pipeline.engine import Engine
from pipeline.memories import Derived
from pipeline.sleep.step import in_owner
from pipeline.store import knowledge, links, memories, recent_work
from pipeline.store.recent_work import Focus
from pipeline.work.methods import moments_of
from pipeline.work.tasks import of_kind
from pipeline.work.unfixed import unfixed
from schemas.knowledge import BELIEF
from schemas.memory import SCHEMA, Record
from schemas.sleep import Outcome, Span
from schemas.times import DAY, HOUR
from schemas.work import DREAM, TASK
from stages.work.methods import statement

# A matter is dreamed of again only after this long.
_REST = 7 * DAY
_NIGHT = 18 * HOUR
_LATEST_SCHEMAS = 2_000
_MOST_MATTERS = 12
_SIGNIFICANCE = 0.1

_Unresolved = tuple[Literal["failure", "task", "dispute"], int, str, str]
"""Its sort, its memory, its wording, and what it is about."""


def _dream(engine: Engine, span: Span) -> Outcome:
    db, catalog = engine.db, engine.catalog
    usable = catalog.having("kind", SCHEMA) & catalog["recallable"] & ~catalog["suppressed"]
    schemas = np.flatnonzero(usable & ~catalog.having("provenance", "dreamed"))[-_LATEST_SCHEMAS:]
    earlier = np.flatnonzero(catalog.having("kind", DREAM))
    ages = np.abs(span.at - catalog["time"][earlier])
    room = DREAMS_PER_NIGHT - int((ages < _NIGHT).sum())
    if room <= 0 or not len(schemas):
        return Outcome()
    resting = set(earlier[ages < _REST].tolist())
    matters: list[Matter] = []
    for sort, number, text, about in _unresolved(engine, span.at):
        own = [number, *links.sources(db, [number]).get(number, ())]
        parents = {parent for some in links.parents(db, own).values() for parent in some}
        if len(matters) < _MOST_MATTERS and not parents & resting:
            dreamed = links.sources(db, parents.intersection(earlier.tolist())).values()
            unpaired = ~np.isin(schemas, [*parents, *(n for pair in dreamed for n in pair)])
            matters.append(Matter(sort, number, text, engine.encoder.embed([about])[0], unpaired))
    new = []
    for matter, place in (
        dreams.pair(matters, engine.vectors.get(schemas))[:room] if matters else ()
    ):
        (schema,) = memories.fetch(db, [schemas[place]]).values()
        record = Record(
            kind=DREAM,
            text=dreams.question(matter, schema.text),
            time=span.at,
            provenance="dreamed",
            significance=_SIGNIFICANCE,
        )
        new.append(Derived(record, [matter.memory, schema.number]))
    return Outcome(added=[record.id for record in engine.memories.add(new)] if new else [])


def _unresolved(engine: Engine, at: float) -> Iterator[_Unresolved]:
    focus = Focus(until=at)
    if latest := recent_work.last_time(engine.db, focus, 0):
        for episode in unfixed(engine, focus, latest[0], DREAMS_PER_NIGHT - 1):
            typed = episode.command.text
            moment = moments_of(engine, [episode.command])[0]
            yield "failure", moment, typed, f"{typed}\n{statement(episode) or ''}"
    for task in of_kind(engine, TASK):
        if task.state == "open" and not task.suppressed:
            yield "task", task.number, task.text, task.text
    for belief in knowledge.in_state(engine.db, BELIEF, "disputed"):
        if not belief.suppressed:
            yield "dispute", belief.number, belief.text, belief.text


STEP = in_owner("dreams", _dream, rewinds=False)

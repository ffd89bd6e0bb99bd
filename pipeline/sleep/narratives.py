"""The step that gives each sitting a narrative. One that goes on is told again, under its id."""

from collections.abc import Collection
from zoneinfo import ZoneInfo

import numpy as np

from consolidation.attention import slice_time
from consolidation.narrative import narrate
from consolidation.snapshot import Act, Sitting, Sittings, Stories, Story
from consolidation.words import Glossary
from pipeline.engine import Engine
from pipeline.memories import Derived
from pipeline.settings import Settings
from pipeline.sleep.replaying import derived_from
from pipeline.sleep.step import Step
from pipeline.store import links, replay
from schemas.memory import NARRATIVE
from schemas.sleep import Marks, Outcome, Span
from schemas.times import iso

_PASS = Marks(event=6_000)
# An agent's sitting may never end. Its narrative is then of the latest so many events.
_MOST_EVENTS = 10_000


def tell(engine: Engine, sittings: Collection[int], at: float) -> Outcome:
    """All three parts at once, for a few sittings."""
    material = _sittings(engine, sittings, engine.db.last("event"))
    return _store(engine, _think(material, engine.settings), at)


def _gather(engine: Engine, span: Span) -> Sittings:
    touched = replay.sittings_of(engine.db, span.since.event, span.until.event)
    return _sittings(engine, touched, span.until.event)


def _sittings(engine: Engine, numbers: Collection[int], last_event: int) -> Sittings:
    sittings = []
    for number, rows in replay.acts(engine.db, numbers, last_event, _MOST_EVENTS).items():
        times, durations = np.array([row[:2] for row in rows], np.float64).T
        slices = slice_time(times, durations)
        seconds = np.bincount(slices.event, slices.end - slices.start, len(rows)).tolist()
        acts = [
            Act(moment=moment, kind=kind, outcome=outcome, seconds=spent)
            for (_, _, moment, kind, outcome), spent in zip(rows, seconds, strict=True)
        ]
        sittings.append(Sitting(number=number, start=times[0], end=slices.end.max(), acts=acts))
    moments = {act.moment for sitting in sittings for act in sitting.acts}
    return Sittings(
        sittings=sittings, traces=replay.traces(engine.db, moments), zone=engine.settings.timezone
    )


def _think(material: Sittings, settings: Settings) -> Stories:
    glossary = Glossary(material.traces)
    places = {trace.number: place for place, trace in enumerate(material.traces)}
    zone = ZoneInfo(material.zone) if material.zone else settings.zone
    return Stories(
        stories=[
            Story(
                sitting=each.number, start=each.start, end=each.end, text=told[0], sources=told[1]
            )
            for each in material.sittings
            if (told := narrate(each, glossary, places, zone))
        ]
    )


def _store(engine: Engine, findings: Stories, at: float) -> Outcome:
    known = replay.narratives(engine.db, [story.sitting for story in findings.stories])
    outcome, new = Outcome(), []
    for story in findings.stories:
        details = {"start": iso(story.start, engine.zone), "end": iso(story.end, engine.zone)}
        if earlier := known.get(story.sitting):
            links.replace(engine.db, {earlier.number: story.sources})
            changes = {"text": story.text, "time": story.start, "details": details}
            if engine.memories.revise(earlier, "told again", at, **changes) != earlier:
                outcome.changed.append(earlier.id)
        else:
            record = derived_from(engine, story.sources, NARRATIVE, story.text, story.start)
            record.sitting, record.details = story.sitting, details
            new.append(Derived(record, story.sources))
    outcome.added = [record.id for record in engine.memories.add(new)] if new else []
    return outcome


STEP = Step(
    "narratives",
    Sittings,
    Stories,
    _gather,
    _think,
    lambda engine, span, findings: _store(engine, findings, span.at),
    most=_PASS,
    rewinds=False,
)

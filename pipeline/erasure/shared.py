"""Moments that erased and surviving events both showed. They keep only what a survivor showed."""

from dataclasses import dataclass, field

from pipeline.engine import Engine
from pipeline.store import erasure_plan, events, memories
from schemas.memory import Record
from schemas.messages import StoredEvent
from stages.erasing import shown_by, without_words

_PLACE = ("app", "title", "url", "actor")


@dataclass(frozen=True, slots=True)
class Shared:
    moved: list[Record] = field(default_factory=list)
    """Now first seen in a later event."""
    trimmed: list[Record] = field(default_factory=list)
    """With fewer words, such as a draft whose later keystrokes are erased."""


def plan_shared(engine: Engine) -> Shared:
    db = engine.db
    shared, emptied, reworded = Shared(), [], []
    for page in erasure_plan.shared_moments(db):
        records = memories.fetch(db, [moment.number for moment in page])
        wanted = {number for moment in page for number in (*moment.erased, *moment.kept)}
        stored = {each.number: each for each in events.fetch(db, wanted, engine.zone)}
        for moment in page:
            before = record = records[moment.number]
            if moment.loses_first:
                record = _moved(record, stored[moment.erased[0]], stored[moment.kept[0]])
            erased, kept = (
                shown_by(stored[number].event for number in set(numbers))
                for numbers in (moment.erased, moment.kept)
            )
            text = without_words(record.text, erased - kept)
            if not text:
                emptied.append(record.number)
            elif text != record.text:
                shared.trimmed.append(record.model_copy(update={"text": text, "fingerprint": 0}))
            elif moment.loses_first:
                shared.moved.append(record)
            if text != before.text or any(getattr(record, n) != getattr(before, n) for n in _PLACE):
                reworded.append(record.number)
    erasure_plan.add_memories(db, emptied, reworded)
    return shared


def _moved(record: Record, first: StoredEvent, heir: StoredEvent) -> Record:
    changes = {
        name: getattr(heir.event, name)
        for name in _PLACE
        if getattr(heir.event, name) != getattr(first.event, name)
    }
    return record.model_copy(update=changes | {"time": heir.event.seconds, "sitting": heir.sitting})

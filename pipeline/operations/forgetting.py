"""Suppression, and what other operations show of forgetting."""

from consolidation.forgetting import score
from pipeline import clock, forgetting, views
from pipeline.engine import Engine
from pipeline.store import links, memories, rediscoveries
from pipeline.store.rounds import StoredLog, is_published
from schemas.forgetting import ForgettingScore, Rediscovered
from schemas.memory import MOMENT, memory_id
from schemas.messages import CanonEntry
from schemas.operations.forgetting import Suppress, Suppression
from schemas.times import iso

_MOST_REDISCOVERIES = 3


def suppress(engine: Engine, request: Suppress) -> Suppression:
    from pipeline.sleep.rewording import reword_all
    from pipeline.work.hiding import follow_suppression

    record = engine.memories.named(request.id)
    now, hidden = clock.now(None, engine.zone), not request.undo
    changed, reworded = record.suppressed != hidden, []
    if changed:
        db, number = engine.db, record.number
        with engine.writing():
            reason = "suppressed" if hidden else "no longer suppressed"
            record = engine.memories.revise(record, reason, now, suppressed=hidden)
            if is_published(db, number):
                entry = CanonEntry(memory=number, kind=record.kind, time=now, retracted=hidden)
                StoredLog(db).publish([entry])
            parents = memories.fetch(db, links.parents(db, [number]).get(number, ()))
            reworded = reword_all(engine, list(parents.values()), now)
            follow_suppression(engine, parents.values(), now)
    memory = views.answers(engine, {record.number: 0.0})[0]
    return Suppression(memory=memory, changed=changed, reworded=reworded)


def forgetting_score(engine: Engine) -> ForgettingScore:
    asleep = forgetting.asleep(engine, forgetting.present(engine))
    found_again = rediscoveries.similarities(engine.db)
    return score(engine.catalog, asleep, forgetting.patterns(engine), found_again)


def rediscovered(engine: Engine, since: float, until: float) -> list[Rediscovered]:
    return [
        Rediscovered(
            memory=memory,
            by=memory_id(MOMENT, cue),
            last_seen=iso(before, engine.zone),
            ago=forgetting.ago(time - before),
        )
        for number, cue, time, before in rediscoveries.between(
            engine.db, since, until, _MOST_REDISCOVERIES
        )
        if not engine.catalog["suppressed"][number]
        for memory in views.answers(engine, {number: 0.0})
    ]

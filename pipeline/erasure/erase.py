"""Plans an erase, and carries it out."""

from dataclasses import dataclass
from operator import attrgetter

from pipeline import clock, views
from pipeline.engine import Engine
from pipeline.erasure.kept_aside import KeptAside, sort_out
from pipeline.erasure.purge import UNFINISHED_WARNING
from pipeline.erasure.shared import Shared, plan_shared
from pipeline.knowledge import beliefs
from pipeline.store import erasure, erasure_plan, events, memories, tombstones
from schemas.errors import StoreError
from schemas.knowledge import BELIEF
from schemas.operations.privacy import Erased
from stages.erasing import Selection
from stages.knowledge.statements import claims_in

_SAMPLE = 5
_NONE_NEW = 2**31


@dataclass(frozen=True, slots=True)
class Plan:
    """Valid while the engine's lock is held: most of it is in the store's temporary tables."""

    selection: Selection
    shared: Shared
    lines: KeptAside
    counts: Erased
    versions: int

    @property
    def is_empty(self) -> bool:
        counts = self.counts
        return not (
            counts.events or counts.memories or counts.rounds or counts.rejected or self.versions
        )


def plan(engine: Engine, selection: Selection, undated: float | None = None) -> Plan:
    db = engine.db
    erasure_plan.choose(db, selection)
    shared = plan_shared(engine)
    erasure_plan.follow_links(db)
    erasure_plan.choose_rounds(db, selection)
    named = memories.fetch(db, erasure_plan.numbers(db, "named") if selection.ids else ())
    texts = [record.text for record in named.values()]
    lines = sort_out(engine.rejected.path, selection, texts, engine.zone, undated)
    events, kinds, rounds = erasure_plan.count(db)
    counts = Erased(events=events, memories=kinds, rounds=rounds, rejected=len(lines.going))
    return Plan(
        selection, shared, lines, counts, len(erasure.stale_versions(db, selection.pattern))
    )


def preview(engine: Engine, planned: Plan) -> Erased:
    sample = views.answers(engine, dict.fromkeys(erasure_plan.sample(engine.db, _SAMPLE), 0.0))
    return planned.counts.model_copy(update={"preview": True, "sample": sample})


def carry_out(engine: Engine, planned: Plan, *, block_reimport: bool) -> Erased:
    if not planned.is_empty:
        # Before the commit, since after a crash nothing would say which lines were to go.
        planned.lines.rewrite()
        with engine.writing():
            _remove_rows(engine, planned, block_reimport)
    if erasure.is_unfinished(engine.db):
        # Opening a marked store purges it.
        engine.unload()
        if erasure.is_unfinished(engine.db):
            raise StoreError(UNFINISHED_WARNING)
        if memories.counts(engine.db):
            # Now, so that the next question does not wait for it.
            engine.vectors.save()
            engine.words.catch_up()
            engine.words.notices.clear()
    if BELIEF in planned.counts.memories:
        # What an erased belief had revised or disputed holds again.
        with engine.writing():
            beliefs.record_states(engine, beliefs.everything(engine), clock.now(None, engine.zone))
    return planned.counts


def _remove_rows(engine: Engine, planned: Plan, block_reimport: bool) -> None:
    db, shared = engine.db, planned.shared
    if block_reimport:
        erasure.remember_events(db)
        tombstones.add(db, map(tombstones.of_rejection, planned.lines.going))
    changed = erasure_plan.numbers(db, "gone_memories") | {m.number for m in shared.trimmed}
    engine.flow.filter.forget(changed)
    statements = erasure_plan.surviving_statements(db)
    erasure.remove_rows(db, planned.selection.pattern, clock.now(None, engine.zone))
    erasure.move(db, shared.moved)
    if shared.trimmed:
        vectors = engine.encoder.embed([moment.text for moment in shared.trimmed])
        memories.put(db, shared.trimmed, vectors, _NONE_NEW)
    _believe_again(engine, statements)


def _believe_again(engine: Engine, statements: dict[int, list[int]]) -> None:
    """A belief goes with any of its statements. Those that stay are then heard anew."""
    for stored in sorted(
        events.fetch(engine.db, statements, engine.zone), key=attrgetter("number")
    ):
        for claim in claims_in(stored.event, engine.zone):
            beliefs.hold(engine, claim, stored.event.provenance, stored, statements[stored.number])

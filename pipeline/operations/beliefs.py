"""Stating beliefs and asking for them, and the people and things that they are about."""

import math
import re
from collections.abc import Iterable

from pydantic import ValidationError

from pipeline import clock, views
from pipeline.engine import Engine
from pipeline.knowledge import beliefs
from pipeline.knowledge.beliefs import Settled
from pipeline.knowledge.telling import keep_words
from pipeline.store import knowledge
from schemas.errors import NotFoundError, UsageError, describe
from schemas.knowledge import BELIEF, Claim
from schemas.memory import memory_id
from schemas.operations import When
from schemas.operations.beliefs import (
    About,
    AddBelief,
    Appearance,
    Belief,
    Beliefs,
    Believed,
    Dossier,
    Entities,
    KnownEntity,
    ListBeliefs,
    ListEntities,
    RetractBelief,
    Validity,
)
from schemas.times import iso
from stages.knowledge import revision
from stages.knowledge.revision import name_key
from stages.perceive.redaction import redact_data
from stages.periods import read_period

_TIME_OF_DAY = re.compile(r"\d:\d\d")


def add_belief(engine: Engine, request: AddBelief) -> Believed:
    now = clock.now(request.at, engine.zone)
    claim = _claim(engine, request, now)
    with engine.writing():
        before = beliefs.slot_around(engine, claim)
        _check_target(claim, before)
        stated_in = keep_words(engine, revision.sentence(claim), request)
        number, known = beliefs.hold(engine, claim, "reported", stated_in)
    after = beliefs.slot_around(engine, claim)
    standing = after.standings[number]
    (belief,) = _views(engine, after, [number])
    if known:
        return Believed(action="confirmed", belief=belief)
    revised = [n for n, other in after.standings.items() if number in other.revised_by]
    beside = [n for n, other in after.standings.items() if n != number and other.holds(claim.start)]
    if standing.rivals:
        others = _views(engine, after, standing.rivals)
        return Believed(action="contradicted", belief=belief, others=others)
    if revised and {name_key(after.claims[n].object) for n in revised} == {name_key(claim.object)}:
        return Believed(action="confirmed", belief=belief)  # The owner's word replaces hearsay.
    if revised:
        return Believed(action="revised", belief=belief, others=_views(engine, after, revised))
    action = "supplemented" if beside else "added"
    return Believed(action=action, belief=belief, others=_views(engine, after, beside))


def _claim(engine: Engine, request: AddBelief, now: float) -> Claim:
    terms = request.model_dump(include={"subject", "relation", "object", "scope", "replaces"})
    return _validated(
        redact_data(terms)
        | request.model_dump(include={"confidence", "change"})
        | {
            "since": _instant(engine, request.since, now),
            "until": _instant(engine, request.until, now),
            "stated": now,
            "voice": "owner" if request.speaker == "owner" else "agent",
            "witness": "other" if request.speaker == "other" else "",
        }
    )


def _validated(fields: dict[str, object]) -> Claim:
    try:
        return Claim.model_validate(fields)
    except ValidationError as error:
        raise UsageError(describe(error)) from None


def _check_target(claim: Claim, slot: Settled) -> None:
    held = {c.object for n, c in slot.claims.items() if slot.standings[n].holds(claim.start)}
    known = {name_key(other.object) for other in slot.claims.values()}
    if claim.replaces and name_key(claim.replaces) not in known:
        raise NotFoundError(
            f"nothing says that {claim.subject} {claim.relation} {claim.replaces} in this scope"
        )
    several = len(held) > 1 and revision.takes_many(claim.relation)
    if claim.change == "revises" and not claim.replaces and several:
        raise UsageError(f"say which it replaces: {', '.join(sorted(held))}")


def list_beliefs(engine: Engine, request: ListBeliefs) -> Beliefs:
    present = clock.now(None, engine.zone)
    at = present if request.as_of is None else _close_of(engine, request.as_of, present)
    settled = beliefs.everything(engine)
    chosen = [
        number
        for number, claim in settled.claims.items()
        if (request.history or settled.standings[number].holds(at))
        and not settled.records[number].suppressed
        and _matches(claim, request)
    ]
    chosen.sort(key=lambda n: (revision.slot_of(settled.claims[n]), settled.claims[n].start, n))
    return Beliefs(beliefs=_views(engine, settled, chosen, None if request.history else at))


def _close_of(engine: Engine, when: When, present: float) -> float:
    """A day or a month stands for its end, as on a bank statement."""
    instant = clock.instant(when, engine.zone, present)
    if not isinstance(when, str) or _TIME_OF_DAY.search(when):
        return instant
    period = read_period(when, engine.zone, present)
    if period is None or period.until is None or period.since != instant:
        return instant
    return present if instant <= present < period.until else period.until - 1e-3


def _matches(claim: Claim, request: ListBeliefs) -> bool:
    def names(term: str, wanted: str) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(name_key(wanted))}(?!\w)", name_key(term)))

    if request.about and not any(names(t, request.about) for t in (claim.subject, claim.object)):
        return False
    if request.relation and not names(claim.relation, request.relation):
        return False
    # A belief with no scope holds in every scope.
    return not (request.scope and claim.scope) or name_key(claim.scope) == name_key(request.scope)


def retract_belief(engine: Engine, request: RetractBelief) -> Belief:
    record = engine.memories.named(request.id)
    if record.kind != BELIEF:
        raise NotFoundError(f"{record.id} is not a belief")
    claim = Claim.model_validate(record.details)
    if not (request.speaker == "agent" == claim.voice):
        request.require_owner("retract a belief that someone else stated")
    now = clock.now(request.at, engine.zone)
    until = _instant(engine, request.until, now)
    change = {"retracted": True} if until is None else {"until": until}
    claim = _validated(claim.model_dump() | change)
    with engine.writing():
        beliefs.restate(engine, record, claim, "retracted" if until is None else "ended", now)
    return _views(engine, beliefs.slot_around(engine, claim), [record.number])[0]


def list_entities(engine: Engine, request: ListEntities) -> Entities:
    return Entities(entities=_entities(engine, request.limit))


def about(engine: Engine, request: About) -> Dossier:
    roles = knowledge.appearances(engine.db, request.name, request.role, request.limit)
    moments = views.answers(engine, dict.fromkeys(roles, 0.0))
    ever = list_beliefs(engine, ListBeliefs(about=request.name, history=True)).beliefs
    return Dossier(
        name=request.name,
        entity=next(iter(_entities(engine, 1, request.name)), None),
        beliefs=[belief for belief in ever if belief.state != "retracted"],
        moments=[
            Appearance(memory=memory, roles=had)
            for memory, had in zip(moments, roles.values(), strict=True)
        ],
    )


def _entities(engine: Engine, limit: int, name: str | None = None) -> list[KnownEntity]:
    return [
        KnownEntity(name=e.name, roles=e.roles, events=e.events, last_seen=iso(e.last, engine.zone))
        for e in knowledge.entities(engine.db, limit, name)
    ]


def _instant(engine: Engine, when: When | None, present: float) -> float | None:
    return None if when is None else clock.instant(when, engine.zone, present)


def _views(
    engine: Engine, settled: Settled, numbers: Iterable[int], at: float | None = None
) -> list[Belief]:
    """With `at`, a conflict is shown if there was one then."""
    numbers = list(numbers)
    shown = views.listing(engine, [settled.records[number] for number in numbers])
    results = []
    for number, memory in zip(numbers, shown, strict=True):
        claim, standing = settled.claims[number], settled.standings[number]
        state = revision.state_of(number, claim, settled.standings)
        rivals = standing.rivals if state == "disputed" else []
        if at is not None:
            rivals = revision.disputed_by(number, settled.standings, at)
            state = "disputed" if rivals else "active" if state == "disputed" else state
        periods = [
            Validity(since=iso(a, engine.zone), until=iso(b, engine.zone) if b < math.inf else None)
            for a, b in standing.spans
        ]
        results.append(
            Belief(
                **claim.model_dump(
                    include={"subject", "relation", "object", "scope", "confidence"}
                ),
                id=memory.id,
                text=revision.sentence(claim),
                state=state,
                valid=periods,
                stated=iso(claim.stated, engine.zone),
                provenance=memory.provenance,
                speaker=memory.actor,
                evidence=claim.evidence,
                conflicts_with=[memory_id(BELIEF, rival) for rival in rivals],
                revised_by=[memory_id(BELIEF, later) for later in standing.revised_by],
                sources=memory.sources,
                events=memory.events,
            )
        )
    return results

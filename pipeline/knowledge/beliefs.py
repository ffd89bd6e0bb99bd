"""Beliefs in the store. A record holds its claim as stated, and the state that follows from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipeline.knowledge.telling import TOLD_SIGNIFICANCE
from pipeline.memories import Derived
from pipeline.store import knowledge, memories, sightings
from schemas.event import Provenance
from schemas.knowledge import BELIEF, Claim
from schemas.memory import Record
from schemas.messages import StoredEvent
from schemas.times import from_seconds
from stages.hashing import digest
from stages.knowledge import revision

if TYPE_CHECKING:
    from pipeline.engine import Engine


@dataclass(frozen=True, slots=True)
class Settled:
    """Some whole slots, by number."""

    records: dict[int, Record]
    claims: dict[int, Claim]
    standings: dict[int, revision.Standing]

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Settled":
        by_number = {record.number: record for record in records}
        claims = {n: Claim.model_validate(record.details) for n, record in by_number.items()}
        return cls(by_number, claims, revision.settle(claims))


def everything(engine: "Engine") -> Settled:
    return Settled.of(memories.of_kind(engine.db, BELIEF))


def slot_around(engine: "Engine", claim: Claim) -> Settled:
    return Settled.of(knowledge.beliefs_in_slot(engine.db, _slot(claim)))


def hold(
    engine: "Engine",
    claim: Claim,
    provenance: Provenance,
    stated_in: StoredEvent | None,
    sources: Sequence[int] = (),
) -> tuple[int, bool]:
    """Take in a claim. Gives its belief's number, and whether that was already held."""
    before = slot_around(engine, claim)
    events = [stated_in] if stated_in else []
    number = revision.confirmed_by(claim, before.claims, before.standings)
    if number is not None:
        stronger = revision.strengthened(before.claims[number], claim)
        restate(engine, before.records[number], stronger, "confirmed", claim.stated)
        sightings.attach(engine.db, [(number, event) for event in events])
        return number, True
    record = Record(
        kind=BELIEF,
        text=_text(engine, claim),
        time=claim.stated,
        actor=None if claim.voice == "sleep" else claim.witness or claim.voice,
        provenance=provenance,
        significance=TOLD_SIGNIFICANCE * claim.confidence,
        details=_details(claim),
    )
    (record,) = engine.memories.add([Derived(record, sources, events)])
    record_states(engine, Settled.of([*before.records.values(), record]), claim.stated)
    return record.number, False


def restate(engine: "Engine", record: Record, claim: Claim, reason: str, at: float) -> None:
    """Change a claim within its slot."""
    details = record.details | _details(claim)
    revised = engine.memories.revise(record, reason, at, text=_text(engine, claim), details=details)
    if revised != record:
        record_states(engine, slot_around(engine, claim), at)


def record_states(engine: "Engine", settled: Settled, at: float) -> None:
    """Only what still holds answers a question: a revised belief would suppress its successor."""
    latest = max([at, *(claim.stated for claim in settled.claims.values())])
    for number, record in settled.records.items():
        state = revision.state_of(number, settled.claims[number], settled.standings)
        # A revision may be announced before it takes effect.
        recallable = state in ("active", "disputed") or settled.standings[number].holds(latest)
        reason = "upheld" if state == "active" else state
        engine.memories.revise(record, reason, at, state=state, recallable=recallable)


def _text(engine: "Engine", claim: Claim) -> str:
    text = revision.sentence(claim)
    for word, time in (("since", claim.since), ("until", claim.until)):
        if time is not None:
            text += f", {word} {from_seconds(time, engine.zone):%Y-%m-%d}"
    return text


def _slot(claim: Claim) -> str:
    return digest(*revision.slot_of(claim), size=8).hex()


def _details(claim: Claim) -> dict[str, object]:
    return claim.model_dump(exclude_defaults=True) | {
        "confidence": claim.confidence,
        "slot": _slot(claim),
    }

"""The five stages as agents. Each stores first and sends second; the bus acknowledges last."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from faust.types import Message
from pydantic import ValidationError

from pipeline import views
from pipeline.engine import Engine
from pipeline.owner.resident import NotOursError, Resident
from pipeline.privacy import load_policy
from pipeline.runners import staged
from pipeline.runners.kafka.bus import Bus, Outgoing
from pipeline.runners.kafka.dead_letters import DeadLetters
from pipeline.runners.kafka.inbound import Received, read_message
from pipeline.runners.kafka.outbox import Outbox
from pipeline.runners.kafka.packing import pack
from pipeline.runners.kafka.queries import CORRELATION
from pipeline.runners.kafka.topics import TooLargeError, Topics, partition_of
from pipeline.store import events as stored_events
from schemas.errors import describe
from schemas.event import DEFAULT_MIND, Event, check_mind_name
from schemas.intake import Rejection, Skip
from schemas.kafka import Addressed, Attended, Foci, Moments, Percepts
from stages.perceive.stage import Perceive

Body = TypeVar("Body", bound=Addressed)
_PRODUCED = "salience-produced"
"""A header: when the oldest event behind the message was produced, in Unix seconds."""
# Minds that a stage works on at once: one waits for the disk, the other computes. Each stage has
# its own threads, or a mind would wait behind all others' Cache and be put away meanwhile.
_THREADS = 2


@dataclass
class _Perceived:
    produced: float
    events: list[Event] = field(default_factory=list)
    places: list[tuple[Message, int]] = field(default_factory=list)
    """Where each event came from."""
    skips: dict[str, int] = field(default_factory=lambda: defaultdict(int))


@dataclass
class _Delivery(Generic[Body]):
    produced: float
    bodies: list[Body] = field(default_factory=list)


class Agents:
    def __init__(
        self,
        resident: Resident,
        bus: Bus,
        topics: Topics,
        partitions: int,
        outbox: Outbox,
        dead: DeadLetters,
    ) -> None:
        self._resident = resident
        self._bus = bus
        self._topics = topics
        self._partitions = partitions
        self._outbox = outbox
        self._dead = dead
        self._zone = resident.settings.zone
        self._policy = load_policy(resident.home, resident.settings)
        self._threads = defaultdict[str, ThreadPoolExecutor](
            lambda: ThreadPoolExecutor(_THREADS, "salience-stage")
        )

    async def perceive(self, batch: Sequence[Message]) -> None:
        minds, rejected = await asyncio.to_thread(self._perceive, batch)
        for message, rejection in rejected:
            await self._dead.send(message, rejection.cause, rejection.raw, rejection.line)
        await _together(self._send_percepts(mind, found) for mind, found in minds.items())
        rows = len(rejected) + sum(len(m.events) + sum(m.skips.values()) for m in minds.values())
        self._resident.meter.stage("perceive", rows, min(map(_produced, batch)))

    async def cache(self, batch: Sequence[Message]) -> None:
        def step(engine: Engine, bodies: list[Percepts]) -> tuple[int, list[Moments]]:
            events = [event for body in bodies for event in body.events]
            with engine.writing():
                for body in bodies:
                    stored_events.count_skips(engine.db, body.skips)
                parcels = staged.cache(engine, events) if events else []
            sent = [
                Moments(mind=engine.name, receipt=p.receipt, sightings=p.items) for p in parcels
            ]
            return len(events), sent

        await self._advance("cache", batch, Percepts, step, self._topics.moments)

    async def filter(self, batch: Sequence[Message]) -> None:
        def step(engine: Engine, bodies: list[Moments]) -> tuple[int, list[Foci]]:
            parcels = staged.FILTER.advance(engine, {b.receipt: b.sightings for b in bodies})
            sent = [Foci(mind=engine.name, receipt=p.receipt, foci=p.items) for p in parcels]
            return sum(len(body.sightings) for body in bodies), sent

        await self._advance("filter", batch, Moments, step, self._topics.focus)

    async def attend(self, batch: Sequence[Message]) -> None:
        def step(engine: Engine, bodies: list[Foci]) -> tuple[int, list[Attended]]:
            parcels = staged.ATTEND.advance(engine, {b.receipt: b.foci for b in bodies})
            sent = [Attended(mind=engine.name, receipt=p.receipt, rounds=p.items) for p in parcels]
            for body in sent if self._topics.settings.attended else ():
                body.memories, body.recalled = views.attended(engine, body.rounds)
            return sum(len(body.foci) for body in bodies), sent

        await self._advance("attend", batch, Foci, step, self._topics.attended)

    async def remember(self, batch: Sequence[Message]) -> None:
        def step(engine: Engine, bodies: list[Attended]) -> tuple[int, list[Attended]]:
            if delivered := {body.receipt: body.rounds for body in bodies if body.receipt}:
                with engine.writing():
                    owed = self._outbox.owes_rounds(engine)
                    staged.REMEMBER.advance(engine, delivered)
                    if not owed:
                        self._outbox.skip_rounds(engine)
            return sum(map(len, delivered.values())), []

        rounds = [message for message in batch if _header(message, CORRELATION) is None]
        await self._advance("remember", rounds, Attended, step, "")

    def _perceive(
        self, batch: Sequence[Message]
    ) -> tuple[dict[str, _Perceived], list[tuple[Message, Rejection]]]:
        minds: dict[str, _Perceived] = {}
        rejected = []
        for message in batch:
            keyed, rows = read_message(_received(message), self._topics.settings.fields)
            perceive = Perceive(self._zone, keyed, self._policy)
            for row in rows:
                result = perceive(row)
                if isinstance(result, Rejection):
                    rejected.append((message, result))
                    continue
                mind = (keyed or DEFAULT_MIND) if isinstance(result, Skip) else result.mind
                found = minds.setdefault(mind, _Perceived(message.timestamp))
                if isinstance(result, Skip):
                    found.skips[result.rule] += 1
                else:
                    found.events.append(result.event)
                    found.places.append((message, row.line))
        return minds, rejected

    async def _send_percepts(self, mind: str, found: _Perceived) -> None:
        """One at a time, so that a retry cannot reorder a mind's events."""
        topic, places = self._topics.percepts, iter(found.places)
        for events, array in pack(found.events):
            came_from = [next(places) for _ in events]
            try:
                value = b'{"mind":%b,"events":%b}' % (json.dumps(mind).encode(), array)
                await self._send(topic, mind, value, found.produced)
            except TooLargeError as error:
                for event, (message, item) in zip(events, came_from, strict=True):
                    raw = event.model_dump_json(exclude_none=True)
                    await self._dead.send(message, str(error), raw, item)
        if found.skips:
            value = Percepts(mind=mind, events=[], skips=found.skips).model_dump_json().encode()
            await self._send(topic, mind, value, found.produced)

    async def _advance(
        self,
        stage: str,
        batch: Sequence[Message],
        shape: type[Body],
        step: Callable[[Engine, list[Body]], tuple[int, Sequence[Addressed]]],
        next_topic: str,
    ) -> None:
        """`step` commits one mind's share, and gives the items taken and the messages to send."""

        def store(mind: str, bodies: list[Body]) -> tuple[int, list[bytes]]:
            with self._resident.owning(mind) as engine, engine.reading():
                if shape is not Percepts and self._resident.is_put_away(mind):
                    return 0, []  # that finished its handoffs
                items, sent = step(engine, bodies)
            return items, [body.model_dump_json().encode() for body in sent]

        async def serve(mind: str, delivery: _Delivery[Body]) -> None:
            # After a rebalance nothing of this batch is acknowledged: the new owner gets it.
            with suppress(NotOursError):
                items, values = await asyncio.get_running_loop().run_in_executor(
                    self._threads[stage], store, mind, delivery.bodies
                )
                for value in values:
                    await self._send(next_topic, mind, value, delivery.produced)
                if items:
                    self._resident.meter.stage(stage, items, delivery.produced)

        minds: dict[str, _Delivery[Body]] = {}
        for message in batch:
            try:
                body = self._open(message, shape)
            except ValueError as error:
                cause = describe(error) if isinstance(error, ValidationError) else str(error)
                await self._dead.send(message, f"not from the stage before {stage}: {cause}", None)
            else:
                minds.setdefault(body.mind, _Delivery(_produced(message))).bodies.append(body)
        await _together(serve(mind, delivery) for mind, delivery in minds.items())

    def _open(self, message: Message, shape: type[Body]) -> Body:
        body = shape.model_validate_json(message.value or b"")
        if partition_of(check_mind_name(body.mind), self._partitions) != message.partition:
            raise ValueError("it is not on its mind's partition")
        if isinstance(body, Percepts) and not all(e.id and e.time.tzinfo for e in body.events):
            raise ValueError(f"events go to {self._topics.events}")
        return body

    async def _send(self, topic: str, mind: str, value: bytes, produced: float) -> None:
        headers = ((_PRODUCED, repr(produced).encode()),)
        partition = partition_of(mind, self._partitions)
        await self._bus.send(Outgoing(topic, mind, value, partition, headers))


async def _together(jobs: Iterable[Awaitable[None]]) -> None:
    """Let every job end before the first failure is raised."""
    for outcome in await asyncio.gather(*jobs, return_exceptions=True):
        if outcome is not None:
            raise outcome


def _received(message: Message) -> Received:
    origin = f"{message.topic}:{message.partition}:{message.offset}"
    headers = list(dict(message.headers or ()).items())
    return Received(origin, message.key, message.value, list(headers), message.timestamp)


def _header(message: Message, name: str) -> bytes | None:
    return dict(message.headers or ()).get(name)


def _produced(message: Message) -> float:
    try:
        return float(_header(message, _PRODUCED) or message.timestamp)
    except ValueError:
        return message.timestamp

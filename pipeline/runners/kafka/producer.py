"""Sending events to Kafka. They are perceived first, so no secret leaves and ids are settled."""

from collections.abc import Callable, Iterable, Sequence
from datetime import tzinfo
from typing import Any

from kafka import KafkaProducer, errors

from pipeline.intake import Intake
from pipeline.owner.host import Host
from pipeline.runners.kafka.connection import blocking_options, explained
from pipeline.runners.kafka.packing import MESSAGE_BYTES, pack
from pipeline.runners.kafka.topics import MAX_MESSAGE_BYTES, Topics
from schemas.errors import BrokerError
from schemas.event import DEFAULT_MIND, Event
from schemas.intake import Rejection, Row, Sent
from schemas.operations.ingest import Absorb

_TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)
_LINGER_MS = 5


class Producer:
    """`Intake`'s counterpart: one file, call or pipe on its way to the input topic."""

    def __init__(
        self,
        host: Host,
        brokers: str,
        mind: str | None,
        zone: tzinfo | None = None,
        on_rejection: Callable[[Rejection], None] | None = None,
    ) -> None:
        self.counts = Sent()
        self._host = host
        self._brokers = brokers
        self._mind = mind or DEFAULT_MIND
        self._on_rejection = on_rejection
        self._intake = Intake(host, mind, zone, on_rejection)
        self._topics = Topics(host.settings.kafka)
        self._topics.prepare_input(brokers)
        patience_ms = round(host.settings.kafka.timeout_seconds * 1000)
        with explained(brokers):
            self._client = KafkaProducer(
                **blocking_options(host.settings.kafka, brokers),
                acks="all",
                enable_idempotence=True,  # keeps a mind's events in order across retries
                compression_type="gzip",  # the one that every client can read
                linger_ms=_LINGER_MS,
                max_request_size=MAX_MESSAGE_BYTES,
                max_block_ms=patience_ms,
                request_timeout_ms=patience_ms // 2,
                delivery_timeout_ms=patience_ms,
                allow_auto_create_topics=False,
            )

    def begin_again(self, known: Iterable[Row] = ()) -> None:
        self._intake.begin_again(known)

    def take(self, rows: Iterable[Row]) -> Sent:
        """Return once the broker has acknowledged the rows. The counts are of all taken so far."""
        for batch in self._intake.perceived(rows):
            with explained(self._brokers):
                under_way = [
                    (mind, events, self._send(mind, value))
                    for mind, request in batch.items()
                    for events, value in pack(request.events)
                ]
                for mind, events, future in under_way:
                    batch[mind].rejections += self._confirm(events, future)
            for mind, request in batch.items():
                self._set_aside(mind, request)
        return self.counts

    def close(self) -> None:
        self._client.close(timeout=0)  # whatever counts as sent has been acknowledged

    def _send(self, mind: str, value: bytes) -> Any:
        """A future, or None for what no topic could take."""
        # If the broker refused a large message, those in flight beside it would fail too.
        alone = len(value) > MESSAGE_BYTES
        try:
            if alone:
                self._client.flush()
            future = self._client.send(self._topics.events, key=mind.encode(), value=value)
        except _TOO_LARGE:
            return None
        if alone:
            self._client.flush()
        return future

    def _confirm(self, events: Sequence[Event], future: Any) -> list[Rejection]:
        try:
            if future is None:
                raise errors.MessageSizeTooLargeError
            future.get()
        except _TOO_LARGE:
            return [self._too_large(event) for event in events]
        except errors.TopicAuthorizationFailedError:
            raise self._topics.refusal(self._brokers, f"write to {self._topics.events}") from None
        except errors.KafkaError as error:
            raise BrokerError(
                f"Kafka at {self._brokers} acknowledged {self.counts.sent:,} events, then failed "
                f"({error}); sending them all again stores none twice"
            ) from error
        self.counts.sent += len(events)
        self.counts.read += len(events)
        return []

    def _too_large(self, event: Event) -> Rejection:
        rejection = Rejection(
            origin=f"event {event.id}",
            line=1,
            cause=f"larger than {self._topics.events} allows (its max.message.bytes)",
            raw=event.model_dump_json(exclude_none=True),
        )
        if self._on_rejection:
            self._on_rejection(rejection)
        return rejection

    def _set_aside(self, mind: str, request: Absorb) -> None:
        """Rejected rows stay on this machine, where they can be mended."""
        skipped, rejected = sum(request.skips.values()), len(request.rejections)
        if rejected:
            self._host.call(mind, Absorb(rejections=request.rejections))
            self._host.release(mind)
        self.counts.read += skipped + rejected
        self.counts.skipped += skipped
        self.counts.rejected += rejected

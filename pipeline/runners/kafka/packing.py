"""Many events to a message: Kafka's clients pay by the message, not by the byte."""

from collections.abc import Iterator, Sequence

from pipeline.intake import BATCH_ROWS
from schemas.event import Event

# A quarter of the megabyte that topics usually allow. A larger event travels alone.
MESSAGE_BYTES = 256 * 2**10


def pack(events: Sequence[Event]) -> Iterator[tuple[list[Event], bytes]]:
    """Runs of the events, each with its JSON array."""
    run: list[Event] = []
    parts: list[bytes] = []
    size = 0
    for event in events:
        part = event.model_dump_json(exclude_none=True).encode()
        if len(run) == BATCH_ROWS or (run and size + len(part) > MESSAGE_BYTES):
            yield run, b"[%b]" % b",".join(parts)
            run, parts, size = [], [], 0
        run.append(event)
        parts.append(part)
        size += len(part) + 1
    if run:
        yield run, b"[%b]" % b",".join(parts)

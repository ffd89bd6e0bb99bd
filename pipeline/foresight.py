"""Keeping the model busy during an ingest, by guessing which texts will become moments.

A guess changes no result. A right one has its vector ready, and a wrong one is dropped.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from pipeline.owner.host import Host
from schemas.intake import Counts
from schemas.operations.ingest import Absorb

Batch = TypeVar("Batch")

# Fewer events than this leave the model nothing to overlap with.
_LEAST_EVENTS = 32
# A longer text may be cut into several moments.
_MOST_CHARACTERS = 600


class Foresight:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._mostly_new = True
        self._drops: dict[int, Callable[[], None]] = {}

    def begin(self, batch: dict[str, Absorb]) -> dict[str, Absorb]:
        for mind, request in batch.items():
            if self._mostly_new and len(request.events) >= _LEAST_EVENTS:
                texts = _guess(request)
                if texts and (drop := self._host.foresee(mind, texts)):
                    self._drops[id(request)] = drop
        return batch

    def end(self, request: Absorb, counts: Counts) -> None:
        self._mostly_new = 2 * counts.moments > len(request.events)
        if drop := self._drops.pop(id(request), None):
            drop()

    def close(self) -> None:
        while self._drops:
            self._drops.popitem()[1]()


def _guess(request: Absorb) -> list[str]:
    # Imported late: a single event on its way to another owner needs none of Cache.
    from stages.cache.content import wording

    said = (wording(event) for event in request.events if event.kind != "snapshot")
    return [text for text in said if text and len(text) <= _MOST_CHARACTERS]


def one_ahead(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Each batch, once the next has been made. If making that fails, this one still comes."""
    waiting: list[Batch] = []
    try:
        for batch in batches:
            waiting.append(batch)
            if len(waiting) > 1:
                yield waiting.pop(0)
    except Exception:
        yield from waiting
        raise
    yield from waiting

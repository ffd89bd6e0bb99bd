"""The embedded runner: all stages in this process, and one transaction for a batch."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pipeline.engine import Engine
from schemas.event import Event
from stages.cache.stage import Cached


def run_batch(engine: Engine, events: Sequence[Event]) -> Cached:
    """Take perceived events through the other four stages."""
    with engine.writing(), _collector_paused():
        flow = engine.flow
        cached = flow.cache(events)
        engine.announce(flow.remember(flow.attend(flow.filter(cached.sightings))))
    return cached


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A batch's messages live just long enough to set off full collections, which free nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()

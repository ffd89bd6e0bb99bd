"""Storing perceived input."""

from pipeline.engine import Engine
from pipeline.runners.embedded import run_batch
from pipeline.store import events
from schemas.intake import Counts
from schemas.operations.ingest import Absorb


def absorb(engine: Engine, request: Absorb) -> Counts:
    skipped, rejected = sum(request.skips.values()), len(request.rejections)
    counts = Counts(read=skipped + rejected, skipped=skipped, rejected=rejected)
    engine.rejected.keep(request.rejections)
    with engine.writing():
        events.count_skips(engine.db, request.skips)
        if request.events:
            counts += run_batch(engine, request.events).counts
    return counts

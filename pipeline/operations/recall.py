"""Answering a question."""

import numpy as np

from pipeline import clock, views
from pipeline.engine import Engine
from pipeline.library import IndexedLibrary
from pipeline.store import sightings
from pipeline.store.sightings import EVERYTHING, Scope
from schemas.messages import Round
from schemas.operations.recall import Answer, Recall
from stages.attend.query import answer
from stages.perceive.redaction import redact


def recall(engine: Engine, request: Recall) -> Answer:
    present = clock.now(request.at, engine.zone)
    scope = Scope(*clock.span(request.since, request.until, engine.zone, present), request.app)
    catalog = engine.catalog
    allowed = catalog["recallable"] & ~catalog["suppressed"]
    if request.kind:
        allowed &= catalog.having("kind", request.kind)
    if scope != EVERYTHING:
        allowed &= np.isin(np.arange(catalog.size), sightings.in_scope(engine.db, scope))
    if not allowed.any():
        return Answer(outcome="none", memories=[])
    vector = engine.encoder.embed_cue(request.cue)
    winners = answer(IndexedLibrary(engine), request.cue, vector, allowed, request.k)
    if winners and not request.peek:
        contest = Round(
            kind="query",
            time=present,
            cue=redact(request.cue),
            winners=list(winners),
            activations=list(winners.values()),
        )
        with engine.writing():
            engine.announce(engine.flow.remember([contest]))
    memories = views.answers(engine, winners, scope)
    return Answer(outcome="found" if memories else "none", memories=memories)

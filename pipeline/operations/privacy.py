"""Pausing and erasing."""

from pipeline import clock
from pipeline.engine import Engine
from pipeline.privacy import PauseFile, pause_end
from schemas.operations.privacy import Pause, Recording, Unpause


def pause(engine: Engine, request: Pause) -> Recording:
    pauses, now = PauseFile(engine.home), clock.now(None, engine.zone)
    pauses.pause(engine.name, now, pause_end(request.seconds, request.until, now, engine.zone))
    return pauses.state(engine.name, now, engine.zone)


def unpause(engine: Engine, request: Unpause) -> Recording:
    PauseFile(engine.home).unpause(engine.name, clock.now(None, engine.zone))
    return Recording(paused=False)

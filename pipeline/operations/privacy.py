"""Pausing and erasing."""

from pipeline import clock
from pipeline.engine import Engine
from pipeline.erasure import erase as erasing
from pipeline.erasure.purge import UNFINISHED_WARNING
from pipeline.privacy import PauseFile, pause_end
from pipeline.store import erasure, erasure_plan, tombstones
from schemas.operations.privacy import Erase, Erased, Pause, Recording, Unpause
from stages.erasing import Selection
from stages.perceive.redaction import redact_identifier


def pause(engine: Engine, request: Pause) -> Recording:
    pauses, now = PauseFile(engine.home), clock.now(None, engine.zone)
    seconds = clock.length(request.duration)
    pauses.pause(engine.name, now, pause_end(seconds, request.until, now, engine.zone))
    return pauses.state(engine.name, now, engine.zone)


def unpause(engine: Engine, request: Unpause) -> Recording:
    PauseFile(engine.home).unpause(engine.name, clock.now(None, engine.zone))
    return Recording(paused=False)


def erase(engine: Engine, request: Erase) -> Erased:
    zone = engine.zone
    since, until = clock.span(request.since, request.until, zone, clock.now(None, zone))
    ids = tuple(map(redact_identifier, request.id))
    unknown = erasure_plan.unknown_ids(engine.db, ids)
    planned = erasing.plan(engine, Selection(request.match, ids, request.app, since, until))
    warnings = [f"no event or memory has the id {each!r}" for each in unknown]
    if request.preview:
        result = erasing.preview(engine, planned)
        if (request.match or ids) and (screens := erasure_plan.screens(engine.db)):
            warnings.append(
                f"a screen is erased whole, with its other lines (screens: {screens:,})"
            )
    else:
        if request.everything and request.allow_reimport:
            with engine.writing():
                tombstones.clear(engine.db)
                engine.db.set_meta(erasure.UNFINISHED, 1)
        result = erasing.carry_out(engine, planned, block_reimport=not request.allow_reimport)
    return result.model_copy(update={"warnings": warnings})


def privacy_warnings(engine: Engine) -> list[str]:
    """What `status` must not keep quiet about."""
    warnings = [UNFINISHED_WARNING] if erasure.is_unfinished(engine.db) else []
    state = PauseFile(engine.home).state(engine.name, clock.now(None, engine.zone), engine.zone)
    if state.paused:
        end = state.until[:16].replace("T", " ") if state.until else "`salience unpause`"
        warnings.append(f"recording is paused until {end}")
    return warnings

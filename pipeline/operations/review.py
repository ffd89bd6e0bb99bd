"""Looking back: the brief, projects and a day's timeline."""

from datetime import datetime, time, timedelta

from pipeline import clock
from pipeline.brief.morning import Morning
from pipeline.brief.sections import SECTIONS
from pipeline.engine import Engine
from pipeline.store import sleeps
from schemas.operations.review import Brief, BriefSection, GetBrief
from schemas.sleep import Run
from schemas.times import HOUR, from_seconds, iso

_SLEEPS_LOOKED_AT = 200
# Sleeps this close together are one night's.
_NIGHT = 18 * HOUR


def get_brief(engine: Engine, request: GetBrief) -> Brief:
    db, zone = engine.db, engine.zone
    now = clock.now(request.at, zone)
    midnight = datetime.combine(from_seconds(now, zone).date(), time(), zone).timestamp()
    newest = sleeps.newest_event(db, midnight - 1e-6) or sleeps.newest_event(db, now)
    day = from_seconds(newest or now, zone).date()
    since, until = (datetime.combine(day + timedelta(n), time(), zone).timestamp() for n in (0, 1))
    runs = sleeps.latest(db, _SLEEPS_LOOKED_AT)
    morning = Morning(now, since, until, _last_night(runs))
    sections: dict[str, BriefSection] = {}
    for write in SECTIONS:
        section = write(engine, morning)
        if section.name in sections:
            sections[section.name].items += section.items
        else:
            sections[section.name] = section
    return Brief(
        day=day.isoformat() if newest else None,
        slept=iso(runs[0].at, zone) if runs else None,
        sections=[section for section in sections.values() if section.items],
    )


def _last_night(runs: list[Run]) -> list[Run]:
    fruitful = [run for run in runs if any(step.added or step.changed for step in run.steps)]
    return [run for run in reversed(fruitful) if abs(fruitful[0].at - run.at) < _NIGHT]

"""Methods in the store, and the episodes that they are made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipeline.engine import Engine
from pipeline.memories import Derived
from pipeline.store import acts, events, links, sightings
from pipeline.store.acts import Failure
from schemas.memory import MOMENT, Record
from schemas.operations.methods import Fix, FixStep
from schemas.times import HOUR, iso
from schemas.work import METHOD, Episode, MethodDetails, Quote
from stages.work import methods
from stages.work.episodes import COMMITTED_WITHIN, find_episodes

LEAD_IN = HOUR
"""How far before a failure to start reading, so that it is known if it is only a repeat."""
FOLLOWED_FOR = 1.5 * HOUR
"""How far after it, when its command is not known to have succeeded since."""
_SIGNIFICANCE = 0.8


@dataclass(slots=True)
class Known:
    details: MethodDetails
    record: Record | None = None
    """None until a sleep has stored it."""

    @classmethod
    def of(cls, record: Record) -> "Known":
        return cls(MethodDetails.model_validate(record.details), record)


def episodes_around(engine: Engine, failures: Sequence[Failure]) -> list[Episode]:
    """Those of these failures, and of any others in the same stretches of time. Oldest first."""
    stretches: list[list[float]] = []
    for failure in sorted(failures, key=lambda failure: failure.time):
        end = max(failure.time + FOLLOWED_FOR, (failure.mended or 0) + COMMITTED_WITHIN)
        if stretches and failure.time - LEAD_IN <= stretches[-1][1]:
            stretches[-1][1] = max(stretches[-1][1], end)
        else:
            stretches.append([failure.time - LEAD_IN, end])
    found = (find_episodes(acts.between(engine.db, *stretch)) for stretch in stretches)
    return [episode for episodes in found for episode in episodes]


def moments_by_event(engine: Engine, quotes: Iterable[Quote]) -> dict[int, list[int]]:
    kinds, moment = engine.catalog["kind"], engine.catalog.codes["kind"].get(MOMENT)
    shown = acts.moments_of(engine.db, {quote.event for quote in quotes})
    return {event: [n for n in numbers if kinds[n] == moment] for event, numbers in shown.items()}


def moments_of(engine: Engine, quotes: Sequence[Quote]) -> list[int]:
    shown = moments_by_event(engine, quotes)
    return list(dict.fromkeys(n for quote in quotes for n in shown.get(quote.event, ())))


def unsuppressed(engine: Engine, episodes: Sequence[Episode]) -> list[Episode]:
    hidden = engine.catalog["suppressed"]
    if not (episodes and hidden.any()):
        return list(episodes)
    shown = moments_by_event(engine, (q for episode in episodes for q in episode.quotes()))
    return [
        episode
        for episode in episodes
        if not any(hidden[shown.get(quote.event, [])].any() for quote in episode.quotes())
    ]


def is_hidden(engine: Engine, known: Known) -> bool:
    """It was suppressed, or it quotes a moment that was."""
    episodes = known.details.episodes
    return bool(known.record and known.record.suppressed) or (
        len(unsuppressed(engine, episodes)) < len(episodes)
    )


def store(engine: Engine, known: Known, at: float, reason: str | None = None) -> Record:
    """Add a method or keep a new version of it. Call inside `Engine.writing()`."""
    method, state = known.details, methods.state_of(known.details)
    fields = {
        "text": methods.wording(method),
        "state": state,
        "recallable": state != "rejected" and not is_hidden(engine, Known(method)),
        "details": method.stored(),
    }
    quotes = [quote for episode in reversed(method.episodes) for quote in episode.quotes()]
    if known.record is None:
        record = Record(
            kind=METHOD,
            text="",
            time=method.episodes[0].time,
            provenance="inferred",
            significance=_SIGNIFICANCE,
        )
        record = engine.memories.add([Derived(record.model_copy(update=fields))])[0]
        tied: set[int] = set()
    else:
        reason = reason or (state if state != known.record.state else "new evidence")
        record = engine.memories.revise(known.record, reason, at, **fields)
        if record is known.record:
            return record
        tied = {q.event for e in Known.of(known.record).details.episodes for q in e.quotes()}
    # Earlier versions quote the earlier sources, so those stay, and erase finds them all.
    earlier = links.sources(engine.db, [record.number]).get(record.number, [])
    links.replace(engine.db, {record.number: [*moments_of(engine, quotes), *earlier]})
    new = events.fetch(engine.db, {quote.event for quote in quotes} - tied, engine.zone)
    sightings.attach(engine.db, [(record.number, stored) for stored in new])
    return record


def described(engine: Engine, found: Sequence[Known]) -> list[Fix]:
    quotes = [known.details.episodes[-1].quotes() for known in found]
    ids = events.ids(engine.db, {q.event for some in quotes for q in some}) if found else {}
    return [_fix(engine, known, ids) for known in found]


def _fix(engine: Engine, known: Known, ids: dict[int, str]) -> Fix:
    method, latest = known.details, known.details.episodes[-1]
    steps = methods.steps_of(method)
    tried = (q.text for episode in method.episodes for some in episode.tried for q in some)
    pages = (page.url for episode in reversed(method.episodes) for page in episode.pages)
    story = [latest.command, latest.output, *latest.steps, latest.check]
    return Fix(
        id=known.record and known.record.id,
        state=methods.state_of(method),
        error=methods.statement(*method.episodes),
        command=latest.command.text,
        folders=list(dict.fromkeys(e.folder for e in reversed(method.episodes) if e.folder)),
        steps=[
            FixStep.model_validate(s.model_dump(include={"kind", "text", "files"})) for s in steps
        ],
        check=methods.check_of(latest),
        did_not_help=[t for t in dict.fromkeys(tried) if all(t != step.text for step in steps)],
        pages=[url for url in dict.fromkeys(pages) if url],
        worked=len(method.worked),
        failed=len(method.failed),
        last_worked=iso(max(method.worked.values()), engine.zone),
        events=list(dict.fromkeys(ids[q.event] for q in story if q and q.event in ids)),
    )

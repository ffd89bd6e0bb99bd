"""The snapshot that schemas and projects are learned from."""

from collections.abc import Iterable, Sequence

import numpy as np

from consolidation.attention import seconds_by_event
from consolidation.snapshot import Group, Replay, Trace, Win
from consolidation.words import Glossary
from pipeline.engine import Engine
from pipeline.store import replay
from schemas.event import Provenance
from schemas.memory import MOMENT, Record
from schemas.sleep import Marks, Span
from stages.geometry import pack

# A night replays its own rounds and a fixed stretch before them, so its cost does not grow with
# the store. 5,000 rounds are two or three weeks of desk work.
PASS = Marks(round=6_000)
_CONTEXT_ROUNDS = 5_000
_LEAST_EARLIER_ROUNDS = 500
_EARLIER_QUESTIONS = 200
# How many recent moments show which words are common, when a group is worded outside a replay.
_BACKGROUND_MOMENTS = 1_000
_LEAST_SURE_FIRST: tuple[Provenance, ...] = ("inferred", "reported", "observed")


def rounds_to_replay(engine: Engine, span: Span, questions: bool) -> list[Win]:
    after, until = span.since.round, span.until.round
    if after >= until:
        return []
    earlier = max(_LEAST_EARLIER_ROUNDS, _CONTEXT_ROUNDS - (until - after))
    wins = replay.wins(engine.db, "focus", after, until, earlier)
    if questions:
        wins += replay.wins(engine.db, "query", after, until, _EARLIER_QUESTIONS)
    return wins if any(win.number > after for win in wins) else []


def snapshot(
    engine: Engine, span: Span, wins: list[Win], moments: Iterable[int], groups: list[Group]
) -> Replay:
    traces = replay.traces(engine.db, moments)
    if times := [win.time for win in wins if not win.asked]:
        sittings = {win.sitting for win in wins if not win.asked}
        events = replay.stream(engine.db, min(times), max(times) + 1, sittings)
        moment, which = np.unique(events.moment, return_inverse=True)
        seconds = np.bincount(which, seconds_by_event(events.time, events.duration))
        spent = dict(zip(moment.tolist(), seconds.tolist(), strict=True))
        for trace in traces:
            trace.seconds = spent.get(trace.number, 0.0)
    vectors = pack(engine.vectors.get([trace.number for trace in traces])) if traces else b""
    return Replay(
        rounds=wins,
        known=span.since.round,
        traces=traces,
        packed=vectors,
        model=engine.db.meta("model") or "",
        groups=groups,
    )


def glossary_around(engine: Engine, members: Iterable[int]) -> tuple[Glossary, dict[int, int]]:
    """A glossary of these moments among recent ones, and the place of each moment in it."""
    recent = np.flatnonzero(engine.catalog.having("kind", MOMENT))[-_BACKGROUND_MOMENTS:]
    traces = replay.traces(engine.db, {*members, *recent.tolist()})
    return Glossary(traces), {trace.number: place for place, trace in enumerate(traces)}


def time_traces(engine: Engine, traces: Sequence[Trace]) -> None:
    spent = replay.seconds_on(engine.db, [trace.number for trace in traces])
    for trace in traces:
        trace.seconds = spent.get(trace.number, 0.0)


def derived_from(engine: Engine, members: Sequence[int], kind: str, text: str, at: float) -> Record:
    """A record that is as significant as its members on average, and no surer than any of them."""
    catalog, places = engine.catalog, list(members)
    present = set(catalog["provenance"][places].tolist())
    codes = catalog.codes["provenance"]
    return Record(
        kind=kind,
        text=text,
        time=at,
        provenance=next((p for p in _LEAST_SURE_FIRST if codes.get(p) in present), "inferred"),
        significance=round(float(catalog["significance"][places].mean()), 3),
        valence=round(float(catalog["valence"][places].mean()), 3),
    )

"""What sleep reads: stretches of the winner log, the moments in them, and the time they took."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from consolidation.snapshot import Trace, Win
from pipeline.store.database import Database, listed
from stages.geometry import Numbers, Scores

# Enough of a moment's text to tell what it is about.
_TRACE_CHARACTERS = 500
_WIN_COLUMNS = "number, time, sitting, kind = 'query', cue, entered, winners, activations, recalled"


@dataclass(frozen=True, slots=True)
class Stream:
    """Events in order of time, as parallel arrays."""

    event: Numbers
    time: Scores
    duration: Scores
    """NaN where none was measured."""
    sitting: Numbers
    moment: Numbers
    """The first moment that each showed, or 0."""


def wins(db: Database, kind: str, after: int, until: int, earlier: int) -> list[Win]:
    """Rounds of a kind numbered in (after, until], and up to `earlier` from before those."""
    select = f"SELECT {_WIN_COLUMNS} FROM rounds WHERE kind = ? AND number"
    rows = db.rows(f"{select} <= ? ORDER BY number DESC LIMIT ?", kind, after, earlier)[::-1]
    rows += db.rows(f"{select} > ? AND number <= ? ORDER BY number", kind, after, until)
    return [Win(**dict(zip(Win.model_fields, row, strict=True))) for row in rows]


def traces(db: Database, numbers: Iterable[int]) -> list[Trace]:
    """Those of these memories that are moments, by number. What was only dreamed is left out."""
    rows = db.rows(
        f"""SELECT number, left(text, {_TRACE_CHARACTERS}), left(title, {_TRACE_CHARACTERS}), app,
            actor, sitting, provenance, significance, valence, suppressed
        FROM memories WHERE number IN {listed(numbers)} AND kind = 'moment'
            AND provenance != 'dreamed' ORDER BY number"""
    )
    return [Trace(**dict(zip(Trace.model_fields, row, strict=False))) for row in rows]


def stream(
    db: Database, since: float, until: float, sittings: Iterable[int] | None = None
) -> Stream:
    """The events of [since, until). What was told to the mind is in no sitting, and left out."""
    within = "time >= $1 AND time < $2 AND sitting " + (
        "> 0" if sittings is None else f"IN {listed(sittings)}"
    )
    columns = db.arrays(
        f"""SELECT number AS event, time, sitting, coalesce(moment, 0) AS moment,
            -- A visit's duration is how long its tab was open, not how long it was looked at.
            coalesce(CASE WHEN kind != 'visit' THEN duration END, 'nan') AS duration
        FROM (FROM events WHERE {within}) LEFT JOIN (
            SELECT event AS number, arg_min(memory, number) AS moment FROM sightings
            WHERE {within} GROUP BY event
        ) USING (number) ORDER BY time, number""",
        since,
        until,
    )
    return Stream(**{name: np.asarray(values) for name, values in columns.items()})


def parents_of_kind(db: Database, kind: str, sources: Iterable[int]) -> dict[int, list[int]]:
    """The memories of a kind that rest on any of these, each with those of them, in its order."""
    rows = db.rows(
        f"""SELECT memory, list(source ORDER BY place) FROM links
        WHERE source IN {listed(sources)} AND memory IN (
            SELECT number FROM memories WHERE kind = ? AND state != 'merged')
        GROUP BY memory ORDER BY memory""",
        kind,
    )
    return dict(rows)

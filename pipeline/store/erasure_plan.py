"""Finds what an erase will remove, as temporary tables of numbers. It changes nothing."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pipeline.store.database import Database, listed
from pipeline.store.erasure_rules import EVENTS, MEMORIES
from schemas.knowledge import BELIEF
from schemas.memory import MOMENT
from stages.erasing import Selection

# Ids are left out: any short text occurs in some hash.
_EVENT_TEXT = "concat_ws(chr(1), text, title, url, app, actor, tags::VARCHAR, entities, details)"
_MEMORY_TEXT = "concat_ws(chr(1), text, title, url, app, actor, details)"
_MEMORY_ID = re.compile(r"([a-z_]+)-([0-9]{1,9})")
_IS_MOMENT = f"kind = '{MOMENT}'"
_PAGE = 4_096


@dataclass(frozen=True, slots=True)
class SharedMoment:
    """A moment that loses its first or its last sighting, but not all. Events, oldest first."""

    number: int
    erased: list[int]
    kept: list[int]
    loses_first: bool


def choose(db: Database, selection: Selection) -> None:
    """Select the events, and the memories that are named, stated by them or shown only by them."""
    for table in ("gone_events", "gone_memories", "gone_rounds", "reworded", "named"):
        db.rows(f"CREATE OR REPLACE TEMP TABLE {table} (number BIGINT)")
    _choose_named(db, selection)
    _choose_events(db, selection)
    scope, parameters = _scope(selection)
    db.rows(
        f"""INSERT INTO gone_memories SELECT number FROM memories
        WHERE NOT {_IS_MOMENT} AND {scope} AND ({selection.by_time_alone} OR number IN (FROM named))
        UNION
        SELECT memory FROM sightings JOIN memories ON memories.number = memory
        WHERE memory IN (SELECT memory FROM sightings WHERE event IN {EVENTS})
        GROUP BY memory, kind HAVING NOT {_IS_MOMENT} OR bool_and(event IN {EVENTS})""",
        *parameters,
    )


def _choose_named(db: Database, selection: Selection) -> None:
    """The memories that the text or the ids pick out directly."""
    tests: list[str] = []
    parameters: list[object] = []
    if selection.pattern:
        # A moment's title and address are those of one event, which is matched by itself.
        searched = f"CASE WHEN {_IS_MOMENT} THEN text ELSE {_MEMORY_TEXT} END"
        tests.append(f"regexp_matches({searched}, ?)")
        parameters.append(selection.pattern)
    if selection.ids:
        tests.append("list_contains(?::VARCHAR[], kind || '-' || number)")
        parameters.append([each for each in selection.ids if _MEMORY_ID.fullmatch(each)])
    if tests:
        sql = f"INSERT INTO named SELECT number FROM memories WHERE {' AND '.join(tests)}"
        db.rows(sql, *parameters)


def _choose_events(db: Database, selection: Selection) -> None:
    scope, parameters = _scope(selection)
    tests = []
    if selection.pattern:
        tests.append(f"regexp_matches({_EVENT_TEXT}, ?)")
        parameters.append(selection.pattern)
    if selection.ids:
        tests.append("list_contains(?::VARCHAR[], id)")
        parameters.append(list(selection.ids))
    db.rows(
        f"""INSERT INTO gone_events SELECT number FROM events WHERE {scope} AND (
            ({" AND ".join(tests) or "true"})
            OR number IN (SELECT event FROM sightings WHERE memory IN (
                SELECT number FROM named JOIN memories USING (number)
                WHERE regexp_matches(text, ?))))""",
        *parameters,
        # A belief that matches only by who stated it must not take other people's statements along.
        selection.pattern or "",
    )
    if selection.ids:
        # A frame that only repeats a moment holds its text without being one of its sightings.
        scope, parameters = _scope(selection)
        db.rows(
            f"""INSERT INTO gone_events SELECT DISTINCT frame.number
            FROM (FROM events WHERE {scope} AND kind = 'snapshot') AS frame
            JOIN (FROM memories WHERE {_IS_MOMENT} AND number IN (FROM named)) AS moment
                ON frame.app IS NOT DISTINCT FROM moment.app AND contains(frame.text, moment.text)
            WHERE frame.number NOT IN {EVENTS}""",
            *parameters,
        )


def _scope(selection: Selection) -> tuple[str, list[object]]:
    tests = {
        "time >= ?": selection.since,
        "time < ?": selection.until,
        "lower(app) = lower(?)": selection.app,
    }
    used = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join(used) or "true", list(used.values())


def shared_moments(db: Database) -> Iterator[list[SharedMoment]]:
    """Only a moment's first and last events can have given it words that no other showed."""
    rows = db.rows(
        f"""SELECT memory,
            [min(event) FILTER (gone), max(event) FILTER (gone)] AS erased,
            [min(event) FILTER (NOT gone), max(event) FILTER (NOT gone)] AS kept
        FROM (SELECT memory, event, event IN {EVENTS} AS gone FROM sightings
              WHERE memory IN (SELECT memory FROM sightings WHERE event IN {EVENTS})
                AND memory NOT IN {MEMORIES})
        GROUP BY memory HAVING erased[1] < kept[1] OR erased[2] > kept[2] ORDER BY memory"""
    )
    for start in range(0, len(rows), _PAGE):
        yield [
            SharedMoment(number, erased, kept, erased[0] < kept[0])
            for number, erased, kept in rows[start : start + _PAGE]
        ]


def add_memories(db: Database, gone: Iterable[int], reworded: Iterable[int]) -> None:
    """`reworded` moments stay, but what may quote their old wording goes."""
    for table, numbers in (("gone_memories", gone), ("reworded", reworded)):
        db.rows(
            f"INSERT INTO {table} SELECT number FROM memories WHERE number IN {listed(numbers)}"
        )


def follow_links(db: Database) -> None:
    """Add whatever was derived from an erased memory, or tells of a sitting that loses events."""
    db.rows(
        f"""INSERT INTO gone_memories
        WITH RECURSIVE derived(number) AS (
            (FROM gone_memories
             UNION SELECT memory FROM links WHERE source IN (FROM reworded)
             UNION SELECT memory FROM links JOIN memories ON memories.number = memory
                WHERE (source, sitting) IN
                    (SELECT memory, sitting FROM sightings WHERE event IN {EVENTS}))
            UNION SELECT memory FROM links JOIN derived ON source = derived.number)
        FROM derived EXCEPT FROM gone_memories"""
    )


def choose_rounds(db: Database, selection: Selection) -> None:
    """Questions that name the text, rounds of an erased time, and those with no winner left."""
    db.rows(
        f"""INSERT INTO gone_rounds SELECT number FROM (
            SELECT number, unnest(CASE kind WHEN 'query' THEN winners ELSE entered END) AS winner
            FROM rounds) GROUP BY number HAVING bool_and(winner IN {MEMORIES})"""
    )
    if selection.ids or selection.app:
        return
    scope, parameters = _scope(selection)
    if selection.pattern:
        scope += " AND regexp_matches(cue, ?)"
        parameters.append(selection.pattern)
    db.rows(
        f"INSERT INTO gone_rounds SELECT number FROM rounds WHERE {scope} EXCEPT FROM gone_rounds",
        *parameters,
    )


def surviving_statements(db: Database) -> dict[int, list[int]]:
    """The events that stay and stated a belief that goes, each with its moments that stay."""
    rows = db.rows(
        f"""SELECT event, coalesce(list(memory ORDER BY memory)
            FILTER ({_IS_MOMENT} AND memory NOT IN {MEMORIES}), [])
        FROM sightings JOIN memories ON memories.number = memory WHERE event NOT IN {EVENTS}
        GROUP BY event HAVING bool_or(kind = '{BELIEF}' AND memory IN {MEMORIES})"""
    )
    return dict(rows)


def screens(db: Database) -> int:
    """How many of the events that go are snapshots."""
    sql = f"SELECT count(*) FROM events WHERE kind = 'snapshot' AND number IN {EVENTS}"
    return int(db.value(sql))


def count(db: Database) -> tuple[int, dict[str, int], int]:
    """The events, the memories by kind, and the rounds."""
    kinds = db.rows(
        f"""SELECT kind, count(*) FROM memories WHERE number IN {MEMORIES}
        GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    events, rounds = (
        db.value(f"SELECT count(*) FROM gone_{name}") for name in ("events", "rounds")
    )
    return events, dict(kinds), rounds


def numbers(db: Database, table: str) -> set[int]:
    return set(db.arrays(f"FROM {table}")["number"].tolist())


def sample(db: Database, size: int) -> list[int]:
    """The latest of the memories that go."""
    sql = f"SELECT number FROM memories WHERE number IN {MEMORIES} ORDER BY time DESC LIMIT ?"
    return [number for (number,) in db.rows(sql, size)]


def unknown_ids(db: Database, ids: Iterable[str]) -> list[str]:
    sql = """SELECT count(*) FROM (SELECT id FROM events
             UNION ALL SELECT kind || '-' || number FROM memories) WHERE id = ?"""
    return [each for each in ids if not db.value(sql, each)]

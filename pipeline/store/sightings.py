"""The `sightings` table: which event showed which memory, and when."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipeline.store.database import Database, listed
from schemas.messages import Sighting, StoredEvent
from stages.geometry import Numbers


@dataclass(frozen=True, slots=True)
class Scope:
    """Which sightings count. The range is [since, until)."""

    since: float | None = None
    until: float | None = None
    app: str | None = None

    def condition(self) -> tuple[str, list[object]]:
        tests = {
            "time >= ?": self.since,
            "time < ?": self.until,
            "event IN (SELECT number FROM events WHERE lower(app) = lower(?))": self.app,
        }
        used = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(used) or "true", list(used.values())


EVERYTHING = Scope()


@dataclass(frozen=True, slots=True)
class Seen:
    first: float
    last: float
    matching: list[tuple[float, int]]
    """The time and event of each sighting in scope, latest first."""


def add(db: Database, sightings: Sequence[Sighting]) -> None:
    db.append("sightings", [(s.number, s.moment, s.event, s.time, s.sitting) for s in sightings])


def attach(db: Database, pairs: Iterable[tuple[int, StoredEvent]]) -> None:
    """Tie derived memories to the events that stated them. These sightings do not compete."""
    rows = [
        (db.take("sighting"), memory, stored.number, stored.event.seconds, stored.sitting)
        for memory, stored in pairs
    ]
    db.append("sightings", rows)


def count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM sightings"))


def in_scope(db: Database, scope: Scope) -> Numbers:
    condition, parameters = scope.condition()
    sql = f"SELECT DISTINCT memory FROM sightings WHERE {condition}"
    numbers: Numbers = db.arrays(sql, *parameters)["memory"]
    return numbers


def of(
    db: Database, memories: Iterable[int], scope: Scope = EVERYTHING, limit: int | None = None
) -> dict[int, Seen]:
    condition, parameters = scope.condition()
    rows = db.rows(
        f"""SELECT memory, min(time), max(time),
            list_reverse_sort(list((time, event)) FILTER (matches))[:{limit or ""}]
        FROM (SELECT *, {condition} AS matches FROM sightings WHERE memory IN {listed(memories)})
        GROUP BY memory""",
        *parameters,
    )
    return {memory: Seen(first, last, matching or []) for memory, first, last, matching in rows}

"""The `links` table: from a derived memory to its sources."""

from collections.abc import Iterable, Mapping, Sequence

from pipeline.store.database import Database, listed


def replace(db: Database, sources: Mapping[int, Sequence[int]]) -> None:
    """Give each of these memories exactly these sources, the most telling first."""
    if not sources:
        return
    db.rows(f"DELETE FROM links WHERE memory IN {listed(sources)}")
    rows = [
        (memory, source, place)
        for memory, numbers in sources.items()
        for place, source in enumerate(dict.fromkeys(numbers))
    ]
    db.append("links", rows)


def add(db: Database, rows: Sequence[tuple[int, int, int]]) -> None:
    """Each is a memory, one more source of it, and that source's place."""
    db.append("links", rows)


def sources(db: Database, memories: Iterable[int]) -> dict[int, list[int]]:
    return _grouped(
        db, f"SELECT memory, source FROM links WHERE memory IN {listed(memories)} ORDER BY place"
    )


def parents(db: Database, memories: Iterable[int]) -> dict[int, list[int]]:
    return _grouped(
        db, f"SELECT source, memory FROM links WHERE source IN {listed(memories)} ORDER BY memory"
    )


def families(db: Database, memories: Iterable[int], most: int) -> dict[int, list[int]]:
    """For these memories and their parents, the most telling sources, and any of these."""
    these = listed(memories)
    return _grouped(
        db,
        f"""SELECT memory, source FROM links
        WHERE memory IN (SELECT memory FROM links WHERE source IN {these} OR memory IN {these})
        AND (place < {most} OR source IN {these}) ORDER BY place, memory""",
    )


def beneath(db: Database, memories: Iterable[int]) -> dict[int, list[int]]:
    """The sources of these memories, and of those sources, all the way down."""
    found: dict[int, list[int]] = {}
    waiting = set(memories)
    while waiting:
        level = sources(db, waiting)
        found |= level
        waiting = {source for numbers in level.values() for source in numbers} - found.keys()
    return found


def _grouped(db: Database, sql: str) -> dict[int, list[int]]:
    groups: dict[int, list[int]] = {}
    for key, value in db.rows(sql):
        groups.setdefault(key, []).append(value)
    return groups

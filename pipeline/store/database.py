"""One mind's DuckDB file: opening it, transactions, counters and bulk writes."""

import json
import secrets
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import duckdb

from pipeline.store.migrations import bring_up_to_date
from pipeline.store.tables import FORMAT_VERSION, TABLES

DATABASE_FILE = "mind.duckdb"
# Small blocks and row groups keep a young store small, and a point read quick.
LAYOUT = "BLOCK_SIZE 65536, ROW_GROUP_SIZE 8192"
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "threads": 1,
}


def listed(numbers: Iterable[int]) -> str:
    """Integers as an SQL list for IN, which DuckDB can use to skip row groups."""
    return f"({','.join(str(int(number)) for number in numbers) or 'NULL'})"


def quoted(path: Path) -> str:
    """A path as an SQL literal, for the statements that take no parameters."""
    return "'" + str(path).replace("'", "''") + "'"


def to_json(value: object) -> str | None:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")) if value else None


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            _create(path)
        # DuckDB would spill to the working directory, where no erase would find it.
        spill = {"temp_directory": f"{path}.tmp"}
        self.connection = duckdb.connect(config=_CONFIG | spill)
        try:
            # DuckDB would draw its bar for a slow query on stdout, among the results.
            self.connection.execute("SET enable_progress_bar = false")
            self.connection.execute(f"ATTACH {quoted(path)} AS mind ({LAYOUT}); USE mind")
            self._load_meta()
            bring_up_to_date(self)
        except BaseException:
            self.connection.close()
            raise

    def _load_meta(self) -> None:
        self._meta: dict[str, str] = dict(self.rows("SELECT key, value FROM meta"))
        self._committed_meta = dict(self._meta)
        self._changed_meta: set[str] = set()

    def close(self) -> None:
        self.connection.close()

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: object) -> Any:
        return self.rows(sql, *parameters)[0][0]

    def arrays(self, sql: str, *parameters: object) -> dict[str, Any]:
        return dict(self.connection.execute(sql, parameters).fetchnumpy())

    def append(
        self,
        table: str,
        rows: Sequence[Sequence[object]],
        action: Literal["insert", "upsert"] = "insert",
    ) -> None:
        # The appender is some thirty times as fast as executemany.
        if rows:
            with self.connection.appender(table, action=action) as appender:
                appender.append_rows(rows)

    def update(self, table: str, columns: list[str], rows: Sequence[Sequence[object]]) -> None:
        """The first column picks the row."""
        if rows:
            key = columns[:1]
            with self.connection.appender(table, columns=columns, action="update", key=key) as out:
                out.append_rows(rows)

    def meta(self, key: str) -> str | None:
        return self._meta.get(key)

    def set_meta(self, key: str, value: object) -> None:
        """Saved by the next commit."""
        self._meta[key] = str(value)
        self._changed_meta.add(key)

    def last(self, counter: str) -> int:
        return int(self._meta.get(f"last_{counter}", 0))

    def committed(self, counter: str) -> int:
        """As `last`, but without what the open transaction has taken."""
        return int(self._committed_meta.get(f"last_{counter}", 0))

    def take(self, counter: str) -> int:
        number = self.last(counter) + 1
        self.set_meta(f"last_{counter}", number)
        return number

    def checkpoint(self) -> None:
        """Move the write-ahead log into the file, which then stands alone."""
        self.connection.execute("CHECKPOINT mind")

    def begin(self) -> None:
        self.connection.begin()

    def commit(self) -> None:
        self.append("meta", [(key, self._meta[key]) for key in self._changed_meta], "upsert")
        self.connection.commit()
        self._committed_meta = dict(self._meta)
        self._changed_meta.clear()


def _create(path: Path) -> None:
    """Build the store beside its place and move it in, so that no crash leaves half of one."""
    unfinished = path.with_name(f"{path.name}.new")
    for leftover in path.parent.glob(f"{unfinished.name}*"):
        leftover.unlink()
    with duckdb.connect(config=_CONFIG) as connection:
        connection.execute(f"ATTACH {quoted(unfinished)} AS mind ({LAYOUT}); USE mind; BEGIN")
        for table, columns in TABLES.items():
            connection.execute(f"CREATE TABLE {table} ({columns})")
        connection.execute(
            "INSERT INTO meta VALUES ('format', ?), ('identity', ?)",
            [str(FORMAT_VERSION), secrets.token_hex(8)],
        )
        connection.execute("COMMIT; CHECKPOINT")
    unfinished.chmod(0o600)
    unfinished.replace(path)

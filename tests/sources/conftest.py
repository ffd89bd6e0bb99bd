import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC

import pytest

from pipeline.sources import ReadOptions, read_inputs
from schemas.event import Event


@dataclass
class Read:
    rows: list

    @property
    def events(self):
        return [Event.model_validate(row.fields) for row in self.rows if row.fields]

    @property
    def skips(self):
        return [row.skip for row in self.rows if row.skip]

    @property
    def problems(self):
        return [(row.line, row.problem) for row in self.rows if row.problem]

    def of(self, *names):
        picked = [tuple(_plain(getattr(event, name)) for name in names) for event in self.events]
        return picked if len(names) > 1 else [one for (one,) in picked]


def _plain(value):
    return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S}" if hasattr(value, "astimezone") else value


@pytest.fixture
def read(tmp_path):
    """Read inputs given as paths, text or bytes."""

    def run(*inputs, name="input", zone=UTC, **options):
        paths = []
        for number, given in enumerate(inputs):
            if isinstance(given, str | bytes):
                path = tmp_path / (name if number == 0 else f"{number}-{name}")
                path.write_bytes(given.encode() if isinstance(given, str) else given)
                given = path
            paths.append(given)
        return Read(list(read_inputs(paths, ReadOptions(zone, **options))))

    return run


@pytest.fixture
def database(tmp_path):
    def make(script, name="db"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
        return path

    return make

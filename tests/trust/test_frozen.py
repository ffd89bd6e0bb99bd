"""A store of each released format opens whole, and goes on working. These files never change."""

import json
from contextlib import closing
from datetime import timedelta

import pytest

from demo import week
from pipeline.store.database import Database
from pipeline.store.tables import FORMAT_VERSION
from salience import Mind
from tools import freeze

COLUMNS = "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_opens_whole_and_goes_on(version, cli, home, tmp_path):
    frozen = freeze.FOLDER / f"format-{version}.zip"
    cli("restore", frozen)
    with Mind.open(home) as mind:
        assert freeze.contents(mind) == json.loads(frozen.with_suffix(".json").read_text())
        assert "charged twice" in mind.recall("customers charged twice").memories[0].text
        assert mind.now().memories
        assert mind.projects()

        assert mind.ingest(week.events(freeze.MONDAY)).stored == 0
        assert mind.ingest(week.events(freeze.MONDAY + timedelta(weeks=1))).stored > 900
        assert {step.state for step in mind.sleep().steps} == {"done"}
        assert cli.json("doctor")["healthy"]

    with (
        closing(Database(home / "minds/default/mind.duckdb")) as upgraded,
        closing(Database(tmp_path / "new.duckdb")) as new,
    ):
        assert sorted(upgraded.rows(COLUMNS)) == sorted(new.rows(COLUMNS)), "a migration is missing"

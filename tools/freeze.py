"""Freezes a store of today's format, once, before its release: `python -m tools.freeze`.

It holds the fictional week and something of every kind, and beside it what a reader must find.
"""

import json
import sys
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any

from demo import week
from pipeline.backup import back_up
from pipeline.owner.host import Host
from pipeline.store.tables import FORMAT_VERSION
from salience.mind import Mind

FOLDER = Path(__file__).parent.parent / "tests/trust/frozen"
MONDAY = date(2026, 1, 5)
SETTINGS = 'timezone = "UTC"\n'
_NIGHT = "2026-01-10T03:00:00Z"
_MEMORY_FIELDS = {
    "id", "kind", "text", "first_seen", "last_seen", "app", "title", "url", "actor", "provenance",
    "state", "sources", "events",
}  # fmt: skip


def contents(mind: Mind) -> dict[str, Any]:
    """What the mind holds, as its public methods give it."""
    status = mind.status()
    return {
        "events": status.events,
        "rounds": status.rounds,
        "skipped": status.skipped,
        "memories": [memory.model_dump(include=_MEMORY_FIELDS) for memory in mind.memories()],
        "notes": [[note.title, note.category, note.state] for note in mind.notes(state="all")],
        "beliefs": [[b.object, b.state, len(b.valid)] for b in mind.beliefs(history=True)],
        "tasks": [[task.text, task.due, task.decisions] for task in mind.tasks(state="all")],
        "methods": [[fix.command, fix.worked, len(fix.steps)] for fix in mind.methods()],
        "sleeps": len(mind.sleeps()),
    }


def _live(mind: Mind) -> None:
    at = "2026-01-09T18:00:00Z"
    mind.ingest([*week.events(MONDAY), {"text": "a row with no time"}])
    mind.erase("dumpling")
    mind.tell("Remember that I prefer short answers", at=at)
    mind.add_note("I see a physiotherapist for my back pain", speaker="agent", at=at)
    mind.declare_identity("boundary", "Never run a migration on production without asking", at=at)
    task = mind.add_task("Replace the invoice renderer", due="2026-02-01", at=at)
    mind.edit_task(task.id, decision="Use a permissively licensed one", at=at)
    mind.suppress(mind.recall("guesthouse", at=at).memories[0].id)
    mind.sleep(at=_NIGHT)


def main() -> None:
    target = FOLDER / f"format-{FORMAT_VERSION}.zip"
    if target.exists():
        sys.exit(f"{target} exists, and a released format's store is never made again")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "settings.toml").write_text(SETTINGS)
        with Mind.open(home) as mind:
            _live(mind)
            expected = contents(mind)
        with closing(Host(home)) as host:
            back_up(host, target, None)
    target.with_suffix(".json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()

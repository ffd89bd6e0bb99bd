"""The cost of each quarter of a year of window events."""

import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.speed_stores import Row, read_rows
from benchmarks.speed_timing import Timing, header
from salience import Mind

_FORTNIGHTS = 26
_QUARTERS = (range(7), range(7, 13), range(13, 20), range(20, _FORTNIGHTS))


def main(data: Path) -> None:
    real = read_rows(data / "windows" / "events.jsonl")
    header("quarter", "events", "new moments", "events a second", "CPU ms an event")
    with tempfile.TemporaryDirectory() as home, Mind.open(home) as mind:
        for quarter, fortnights in enumerate(_QUARTERS, start=1):
            events = [_again(row, fortnight) for fortnight in fortnights for row in real]
            before, timing = mind.status().memories["moment"], Timing()
            timing.add(mind.ingest, events)
            moments = mind.status().memories["moment"] - before
            print(
                f"| {quarter} | {len(events):,} | {moments:,} | "
                f"{len(events) / timing.wall[0]:,.0f} | {1e3 * timing.cpu[0] / len(events):.2f} |",
                flush=True,
            )


def _again(row: Row, fortnight: int) -> Row:
    """The real two weeks once more, with half of the titles new."""
    time = datetime.fromisoformat(row["time"]) + timedelta(weeks=2 * fortnight)
    title = row.get("title") or ""
    return row | {
        "id": f"{row['id']}-{fortnight}",
        "time": time,
        "title": f"Part {fortnight}: {title}" if len(title) % 2 else title,
    }

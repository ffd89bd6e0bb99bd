"""The memory of `salience run` over a replay of two months, and its CPU when idle."""

import json
import subprocess
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.kafka_rig import SALIENCE, Row, Run, throwaway_broker, window_events

_FORTNIGHTS = 4
_SETTLE_SECONDS = 30
_IDLE_SECONDS = 60


def main(data: Path) -> None:
    events = window_events(data)
    weeks = " | ".join(f"after {2 * n} weeks" for n in range(1, _FORTNIGHTS + 1))
    print(f"| runner | at the start | {weeks} | idle CPU |\n{'|---' * (_FORTNIGHTS + 3)}|")
    print(f"| embedded | {_replay(None, events)} |", flush=True)
    with throwaway_broker() as broker:
        print(f"| Kafka | {_replay(broker, events)} |")


def _replay(broker: str | None, events: list[Row]) -> str:
    with closing(Run(broker)) as run:
        memory = [run.megabytes()]
        for fortnight in range(_FORTNIGHTS):
            lines = "".join(json.dumps(_later(event, fortnight)) + "\n" for event in events)
            command = [*SALIENCE, "ingest", "-", *run.flags]
            subprocess.run(command, input=lines, text=True, check=True, capture_output=True)
            if broker:
                run.wait_for(len(events) * (fortnight + 1))
            memory.append(run.megabytes())
        time.sleep(_SETTLE_SECONDS)
        before = run.cpu_seconds()
        time.sleep(_IDLE_SECONDS)
        idle = (run.cpu_seconds() - before) / _IDLE_SECONDS
        return " | ".join(f"{size:,.0f} MB" for size in memory) + f" | {idle:.2%}"


def _later(event: Row, fortnight: int) -> Row:
    """With a title of its own, so that every fortnight brings as many new moments as the first."""
    return event | {
        "id": f"{event['id']}-{fortnight}",
        "time": (datetime.fromisoformat(event["time"]) + timedelta(14 * fortnight)).isoformat(),
        "title": f"{'ABCDEFGHIJKL'[fortnight] * 3} {event.get('title') or ''}",
    }

"""Projects and schemas found in a window log, against its author's own project labels.

The labels never reach the product. A window is a distinct (app, title), with its commonest label.
"""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from salience import Mind
from salience.results import Memory

Row = dict[str, Any]
Window = tuple[str | None, str | None]
_LEAST_WINDOWS = 3


def load(data: Path) -> tuple[list[Row], dict[str, str]]:
    events, labels = (
        [json.loads(line) for line in (data / "windows" / name).read_text("utf-8").splitlines()]
        for name in ("events.jsonl", "labels.jsonl")
    )
    return events, {row["id"]: row["project"] for row in labels}


class Truth:
    def __init__(self, events: Sequence[Row], labels: dict[str, str]) -> None:
        self.window = {event["id"]: (event.get("app"), event.get("title")) for event in events}
        votes: dict[Window, Counter[str]] = defaultdict(Counter)
        for event, window in self.window.items():
            votes[window][labels[event]] += 1
        self.label = {window: counts.most_common(1)[0][0] for window, counts in votes.items()}

    def f1(self, projects: Sequence[Memory]) -> float:
        """B-cubed. A window goes to the project with most of its events, or else stands alone."""
        votes: dict[Window, Counter[str]] = defaultdict(Counter)
        for project in projects:
            for event in project.events:
                votes[self.window[event]][project.id] += 1
        found = {w: votes[w].most_common(1)[0][0] if w in votes else w for w in self.label}
        both = Counter((found[window], label) for window, label in self.label.items())
        groups, labels = Counter(found.values()), Counter(self.label.values())
        precision = sum(n * n / groups[group] for (group, _), n in both.items()) / len(found)
        recall = sum(n * n / labels[label] for (_, label), n in both.items()) / len(found)
        return 2 * precision * recall / (precision + recall)

    def purity_and_coverage(self, schemas: Sequence[Memory]) -> tuple[float, float]:
        held = [{self.window[event] for event in schema.events} for schema in schemas]
        held = [windows for windows in held if len(windows) >= _LEAST_WINDOWS]
        agreeing = sum(max(Counter(map(self.label.get, windows)).values()) for windows in held)
        covered = len(set().union(*held))
        return agreeing / (sum(map(len, held)) or 1), covered / len(self.label)


def _grouped(events: list[Row], key: Callable[[datetime], object]) -> list[list[Row]]:
    groups = groupby(events, lambda event: key(datetime.fromisoformat(event["time"])))
    return [list(group) for _, group in groups]


def _schedules(events: list[Row]) -> Iterator[tuple[str, list[list[Row]]]]:
    """Each has the events between one sleep and the next."""
    yield "all, one sleep", [events]
    yield "all, a sleep each night", _grouped(events, datetime.date)
    for number, week in enumerate(_grouped(events, lambda time: time.isocalendar()[:2]), start=1):
        yield f"week {number} alone", [week]


def main(data: Path) -> None:
    events, labels = load(data)
    print("| events | projects | project F1 | schemas | purity | coverage |")
    print("|---|---|---|---|---|---|")
    for name, days in _schedules(events):
        with tempfile.TemporaryDirectory() as home, Mind.open(home) as mind:
            for day in days:
                mind.ingest(day)
                mind.sleep()
            projects, schemas = mind.memories("project"), mind.memories("schema")
        truth = Truth([event for day in days for event in day], labels)
        purity, coverage = truth.purity_and_coverage(schemas)
        active = sum(project.state == "active" for project in projects)
        print(
            f"| {name} | {active} | {truth.f1(projects):.3f} | {len(schemas)} "
            f"| {purity:.3f} | {coverage:.3f} |",
            flush=True,
        )

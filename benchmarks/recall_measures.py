"""The data and the measures that the recall benchmarks share."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from salience import Mind

Row = dict[str, Any]
DEPTH = 10
_EVENTS_PER_RESULT = 3
_COPY = "#"
_MOST_COPIES = 8
_ERRORS_PER_LETTER = 0.03
_SAMPLED_TITLES = 300
# The weights of relevance were fitted on these. The others were only ever measured.
TUNED_ON = ("conv-26", "conv-30", "conv-42")


@dataclass(frozen=True)
class Conversation:
    name: str
    events: list[Row]
    questions: list[Row]


def rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def conversations(data: Path) -> list[Conversation]:
    found = []
    for path in sorted((data / "locomo").glob("*.events.jsonl")):
        name = path.name.removesuffix(".events.jsonl")
        found.append(
            Conversation(name, rows(path), rows(path.with_name(f"{name}.questions.jsonl")))
        )
    return found


@contextmanager
def mind_of(events: Sequence[Row]) -> Iterator[Mind]:
    with TemporaryDirectory() as home:
        (Path(home) / "settings.toml").write_text('timezone = "UTC"\n')
        with Mind.open(home) as mind:
            mind.ingest(events)
            yield mind


def first_events(results: Iterable[Sequence[str]]) -> list[str]:
    """Walk an answer, taking at most three events of each result, until there are ten."""
    taken = dict.fromkeys(event for events in results for event in events[:_EVENTS_PER_RESULT])
    return list(taken)[:DEPTH]


def evidence_found(question: Row, results: Iterable[Sequence[str]]) -> float:
    """Any copy of a turn counts for it, and each copy uses up a place."""
    turns = {event.partition(_COPY)[0] for event in first_events(results)}
    evidence = set(question["evidence"])
    return len(evidence & turns) / len(evidence)


def evidence_recall(mind: Mind, questions: Sequence[Row], **options: Any) -> list[float]:
    answers = (mind.recall(q["question"], k=DEPTH, peek=True, **options) for q in questions)
    return [
        evidence_found(question, (memory.events for memory in answer.memories))
        for question, answer in zip(questions, answers, strict=True)
    ]


def repeated(events: Sequence[Row], scattered: bool) -> list[Row]:
    """Each turn one to eight times, misread anew each time: in a row, or over the next hours."""
    chance = random.Random(5)
    copies = []
    for event in events:
        time = datetime.fromisoformat(event["time"])
        for copy in range(chance.randint(1, _MOST_COPIES)):
            delay = chance.uniform(60, 6 * 3600) if scattered and copy else 3 * copy
            copies.append(
                event
                | {
                    "id": f"{event['id']}{_COPY}{copy}",
                    "time": time + timedelta(seconds=delay),
                    "text": _misread(event["text"], chance),
                }
            )
    return sorted(copies, key=lambda event: event["time"])


def _misread(text: str, chance: random.Random) -> str:
    confusions = {"o": "0", "l": "1", "i": "l", "e": "c", "m": "rn", "s": "5", " ": ""}

    def slip(letter: str) -> str:
        return confusions.get(letter, chance.choice(["", *"abcdefghijklmnopqrstuvwxyz"]))

    return "".join(slip(c) if chance.random() < _ERRORS_PER_LETTER else c for c in text)


def same_project_precision(mind: Mind, data: Path, seed: int = 0, **options: Any) -> float:
    """Cue with titles: the share of the first ten other windows that are of the title's project."""
    labels = {row["id"]: row["project"] for row in rows(data / "windows/labels.jsonl")}
    window_of = {
        e["id"]: (e.get("app"), e.get("title")) for e in rows(data / "windows/events.jsonl")
    }
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for event, window in window_of.items():
        votes[window][labels[event]] += 1
    project = {window: count.most_common(1)[0][0] for window, count in votes.items()}
    shares = []
    for window in random.Random(seed).sample([w for w in project if w[1]], _SAMPLED_TITLES):
        others: dict[tuple[str, str], None] = {}
        for memory in mind.recall(window[1], k=DEPTH + 1, peek=True, **options).memories:
            seen = (window_of[event] for event in memory.events[:_EVENTS_PER_RESULT])
            others |= dict.fromkeys(other for other in seen if other != window)
        shares.append(sum(project[o] == project[window] for o in list(others)[:DEPTH]) / DEPTH)
    return fmean(shares)


def print_table(header: Sequence[str], body: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in body:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |")

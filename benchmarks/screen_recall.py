"""Recall of conversations seen on a screen, against the same turns as clean messages."""

import json
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.screen_frames import LAYOUTS, Chat, Row
from salience import Mind

_SEATS = 10
_ANSWER_CHARACTERS = 3_000
_SHARE_OF_WORDS = 0.8


def main(data: Path) -> None:
    conversations = [
        (read_rows(path), read_rows(path.with_name(path.name.replace("events", "questions"))))
        for path in sorted((data / "locomo").glob("*.events.jsonl"))
    ]
    print("| seen as | events | moments | recall | of clean |\n|---|---|---|---|---|")
    clean = 0.0
    for layout in (None, *LAYOUTS):
        scores: list[float] = []
        events = moments = 0
        for seed, (turns, questions) in enumerate(conversations):
            rows = list(Chat(layout, seed=seed).frames(turns)) if layout else turns
            made, found = measure(rows, turns, questions)
            events, moments, scores = events + len(rows), moments + made, scores + found
        recall = fmean(scores)
        clean = clean or recall
        name = layout or "clean messages"
        print(f"| {name} | {events:,} | {moments:,} | {recall:.3f} | {recall / clean:.0%} |")


def measure(
    rows: Iterable[Row], turns: Sequence[Row], questions: Sequence[Row]
) -> tuple[int, list[float]]:
    """The moments made, and for each question the share of its evidence that was recalled."""
    words_of = {turn["id"]: _words(turn["text"]) for turn in turns}
    scores = []
    with tempfile.TemporaryDirectory() as home, Mind.open(home) as mind:
        moments = mind.ingest(rows).moments
        mind.sleep()
        for question in questions:
            answer = mind.recall(question["question"], k=_SEATS, peek=True)
            results = _within_budget([memory.text for memory in answer.memories])
            evidence = (words_of[turn] for turn in question["evidence"])
            scores.append(fmean(_stands_in(words, results) for words in evidence))
    return moments, scores


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _within_budget(texts: list[str]) -> list[set[str]]:
    results = []
    room = _ANSWER_CHARACTERS
    for text in texts:
        results.append(set(_words(text[:room])))
        room = max(0, room - len(text))
    return results


def _stands_in(words: list[str], results: list[set[str]]) -> bool:
    needed = _SHARE_OF_WORDS * len(words)
    return any(sum(word in result for word in words) >= needed for result in results)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())

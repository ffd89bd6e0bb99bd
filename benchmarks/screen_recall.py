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
    print("| conversation | layout | frames | turns | moments | clean | on screen | ratio |")
    print("|---|---|---|---|---|---|---|---|")
    all_clean: list[float] = []
    all_seen: list[float] = []
    for seed, path in enumerate(sorted((data / "locomo").glob("*.events.jsonl"))):
        name, layout = path.name.partition(".")[0], LAYOUTS[seed % len(LAYOUTS)]
        turns, questions = read_rows(path), read_rows(path.with_name(f"{name}.questions.jsonl"))
        frames = list(Chat(layout, seed=seed).frames(turns))
        _, clean = measure(turns, turns, questions)
        moments, seen = measure(frames, turns, questions)
        all_clean += clean
        all_seen += seen
        sizes = f"{len(frames):,} | {len(turns)} | {moments}"
        print(f"| {name} | {layout} | {sizes} | {_compare(clean, seen)} |", flush=True)
    print(f"| all | | | | | {_compare(all_clean, all_seen)} |")


def _compare(clean: list[float], seen: list[float]) -> str:
    return f"{fmean(clean):.3f} | {fmean(seen):.3f} | {fmean(seen) / fmean(clean):.0%}"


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

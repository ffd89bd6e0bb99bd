"""Moments, time and disk for a day of screen captures, a jittered screen and real screens."""

import random
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from benchmarks.screen_frames import FRAME, START, Chat, Row, misread, screen_day, snapshot
from benchmarks.screen_recall import read_rows
from salience import Mind

_JITTERED_FRAMES = 80


def main(data: Path) -> None:
    turns = read_rows(min((data / "locomo").glob("*.events.jsonl")))
    sentences = [turn["text"] for turn in turns]
    inputs = {
        "the screen day": list(screen_day(sentences)),
        "one jittered screen": _jittered(turns[:4]),
        "real OCR": read_rows(data / "screens" / "invoicing-ocr.jsonl"),
        "real accessibility trees": read_rows(data / "screens" / "web-accessibility.jsonl"),
        "two 0.25 MB snapshots": _large(sentences, 250_000),
        "two 1 MB snapshots": _large(sentences, 1_000_000),
    }
    print("| input | frames | text in | moments | text kept | seconds | CPU seconds | on disk |")
    print("|---|---|---|---|---|---|---|---|")
    for name, rows in inputs.items():
        print(f"| {name} | {len(rows):,} | {_measure(rows)} |", flush=True)


def _measure(rows: list[Row]) -> str:
    with tempfile.TemporaryDirectory() as home:
        wall, cpu = time.perf_counter(), time.process_time()
        with Mind.open(home) as mind:
            mind.ingest(rows)
            moments = mind.memories(kind="moment")
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        disk = sum(path.stat().st_size for path in Path(home).rglob("*") if path.is_file())
    given, kept = sum(len(row["text"]) for row in rows), sum(len(m.text) for m in moments)
    return (
        f"{_kilobytes(given)} | {len(moments):,} | {_kilobytes(kept)} | "
        f"{wall:.1f} | {cpu:.1f} | {disk / 1e6:.1f} MB"
    )


def _jittered(turns: list[Row]) -> list[Row]:
    rng = random.Random(0)
    times = (START + frame * FRAME for frame in range(_JITTERED_FRAMES))
    return [snapshot(t, "Chat", "Chat", misread(Chat().render(turns, t), 6, rng)) for t in times]


def _large(sentences: list[str], characters: int) -> list[Row]:
    """One line of shuffled words, then the same line misread throughout."""
    rng = random.Random(0)
    text = " ".join(rng.choices(" ".join(sentences).split(), k=characters // 4))[:characters]
    again = misread(text, characters // 500, rng)
    later = START + timedelta(seconds=5)
    return [snapshot(START, "Reader", "Book", text), snapshot(later, "Reader", "Book", again)]


def _kilobytes(characters: int) -> str:
    return f"{characters / 1e3:,.0f} kB" if characters >= 1e3 else "<1 kB"

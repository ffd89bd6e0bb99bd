"""Warm recall at 100,000 moments, beside Chroma and Mem0."""

import logging
import shutil
import tempfile
import warnings
from pathlib import Path

from benchmarks.speed_peers import Chroma, label, mem0_search
from benchmarks.speed_stores import PAGE, STORES, page, questions, store
from benchmarks.speed_timing import header, in_turns
from salience import Mind

MOMENTS = 100_000
_K = 7
_CUES = 150
# Qdrant's local mode filters in Python, and takes about a second for each.
_QDRANT_CUES = 3
_TURN = 10


def main(data: Path) -> None:
    chroma, mem0 = f"{label('Chroma', 'chromadb')}, top-k", label("Mem0", "mem0ai")
    logging.getLogger("mem0").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="mem0")
    pages = [page(data, number) for number in range(MOMENTS // PAGE)]
    collection = Chroma(STORES / f"chroma-{MOMENTS}")
    for events, vectors in pages[collection.collection.count() // PAGE :]:
        collection.add(events, vectors)
    cues = questions(data, _CUES)
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(store(data, MOMENTS), Path(scratch, "home"))
        on_faiss = mem0_search("faiss", Path(scratch, "faiss"), pages)
        with Mind.open(home) as mind:
            rivals = {
                "Salience, with the winner log": lambda cue: mind.recall(cue, k=_K),
                "Salience, `peek`": lambda cue: mind.recall(cue, k=_K, peek=True),
                chroma: lambda cue: collection.top(cue, _K),
                f"{mem0} on FAISS": lambda cue: on_faiss(cue, _K),
            }
            in_turns(rivals, cues[:_TURN])
            timings = in_turns(rivals, cues, _TURN)
        on_qdrant = mem0_search("qdrant", Path(scratch, "qdrant"), pages)
        default = {f"{mem0} on Qdrant, its default": lambda cue: on_qdrant(cue, _K)}
        timings |= in_turns(default, cues[:_QDRANT_CUES])
        if not (on_faiss(cues[0], _K) and on_qdrant(cues[0], _K)):
            raise RuntimeError("Mem0 found nothing, so its time means nothing")
    header("at 100,000 moments", "median ms", "95th percentile", "CPU ms", "times Chroma")
    for name, timing in timings.items():
        print(f"| {name} | {timing.cells} | {timing.median / timings[chroma].median:.1f} |")

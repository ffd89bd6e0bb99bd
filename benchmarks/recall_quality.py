"""Evidence recall and same-project precision before and after sleep, and both errors of `none`."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.recall_measures import (
    DEPTH,
    TUNED_ON,
    conversations,
    evidence_found,
    evidence_recall,
    mind_of,
    print_table,
    rows,
    same_project_precision,
)
from salience import Mind

_ABSENT = (Path(__file__).parent / "cases/absent-cues.txt").read_text().splitlines()
_FOREIGN_QUESTIONS = 100


def _refusals(mind: Mind, cues: list[str]) -> list[bool]:
    return [mind.recall(cue, peek=True).outcome == "none" for cue in cues]


def main(data: Path) -> None:
    scores: dict[str, list[tuple[float, float, bool]]] = defaultdict(list)
    refused: dict[tuple[str, str], list[bool]] = defaultdict(list)
    talks = conversations(data)
    for talk in talks:
        with mind_of(talk.events) as mind:
            before = evidence_recall(mind, talk.questions)
            mind.sleep()
            for question, earlier in zip(talk.questions, before, strict=True):
                answer = mind.recall(question["question"], k=DEPTH, peek=True)
                after = evidence_found(question, (memory.events for memory in answer.memories))
                for group in ("tuned on" if talk.name in TUNED_ON else "held out", "all"):
                    scores[group].append((earlier, after, len(set(question["evidence"])) > 1))
                refused["its own questions", "each conversation"].append(answer.outcome == "none")
            refused["absent subjects", "each conversation"] += _refusals(mind, _ABSENT)
    with mind_of(rows(data / "windows/events.jsonl")) as mind:
        precision = [same_project_precision(mind, data)]
        mind.sleep()
        precision.append(same_project_precision(mind, data))
        refused["absent subjects", "windows"] = _refusals(mind, _ABSENT)
        foreign = [question["question"] for question in talks[0].questions[:_FOREIGN_QUESTIONS]]
        refused["a conversation's questions", "windows"] = _refusals(mind, foreign)

    table: list[tuple[object, ...]] = []
    for group in ("tuned on", "held out", "all"):
        for label, only_several in (("", False), (", several evidence turns", True)):
            if kept := [row for row in scores[group] if row[2] or not only_several]:
                means = (fmean(row[column] for row in kept) for column in (0, 1))
                table.append((f"evidence recall@10, {group}{label}", len(kept), *means))
    table.append(("same-project precision", 300, *precision))
    print_table(("measure", "cues", "before sleep", "after sleep"), table)
    print()
    print_table(
        ("cues", "asked of", "count", "answered `none`"),
        [(*key, len(nones), f"{fmean(nones):.1%}") for key, nones in refused.items()],
    )

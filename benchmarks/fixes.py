"""How often the right fix is offered for an error, on model-labelled failure-and-fix histories."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.histories import History, read_histories
from salience import Mind

CASES = Path(__file__).parent / "cases"
_START = 1_740_000_000
_APART = 26 * 3600


@dataclass
class Score:
    known: int = 0
    look_alikes: int = 0
    offered: int = 0
    right: int = 0
    leaked: int = 0
    """Look-alikes whose answer showed the other error's fix anywhere."""
    faults: list[str] = field(default_factory=list)

    def judge(self, history: History, cue: str, known: bool, fixes: Any, shown: Any) -> None:
        """An offer is right if its first fix has all the steps, and nothing that was unrelated."""
        wanted = history.marked("+", "+commit")
        steps = [step.text for step in fixes[0].steps] if fixes else []
        texts = "\n".join(memory.text for memory in shown)
        is_whole = all(step in steps and step in texts for step in wanted)
        right = known and is_whole and not set(steps) & set(history.marked("$", "-", "commit"))
        leaked = not known and any(step in texts for step in wanted)
        self.known += known
        self.look_alikes += not known
        self.offered += bool(fixes)
        self.right += right
        self.leaked += leaked
        if leaked or (not right if known else fixes):
            self.faults.append(f"{history.name}: {cue[:60]!r} {'leaked' if leaked else steps}")


def sets() -> list[Path]:
    return sorted(CASES.glob("fixes-*.txt"))


def _cues(history: History) -> list[tuple[str, bool]]:
    return [(cue, mark == "?") for mark in "?x" for cue in history.cues(mark)]


def score_recall(mind: Mind, histories: Sequence[History]) -> Score:
    score = Score()
    for history in histories:
        for cue, known in _cues(history):
            answer = mind.recall(cue, peek=True)
            score.judge(history, cue, known, answer.fixes, answer.memories)
    return score


def score_now(mind: Mind, histories: Sequence[History]) -> Score:
    """Each error happens again, a day after the last."""
    score, time = Score(), _START + len(histories) * _APART
    for history in histories:
        for cue, known in _cues(history):
            time += _APART
            mind.ingest(history.recurrence(cue, time))
            present = mind.now()
            score.judge(history, cue, known, present.fixes, present.recalled)
    return score


def record(mind: Mind, histories: Sequence[History]) -> None:
    """All go into one mind, so that each is a distraction for the others."""
    mind.ingest(
        e for n, history in enumerate(histories) for e in history.events(_START + n * _APART)
    )


def main(data: Path) -> None:
    print("| set | histories | asked | offers that are right | known fixes offered | leaks |")
    print("|---|---|---|---|---|---|")
    faults = []
    for path in sets():
        histories = read_histories(path)
        with tempfile.TemporaryDirectory() as home, Mind.open(home) as mind:
            record(mind, histories)
            scores = {"`recall`, before any sleep": score_recall(mind, histories)}
            mind.sleep(at=_START + len(histories) * _APART)
            scores["`recall`, after a sleep"] = score_recall(mind, histories)
            scores["`now`, as it recurs"] = score_now(mind, histories)
        for asked, s in scores.items():
            print(
                f"| {path.stem} | {len(histories)} | {asked} "
                f"| {s.right}/{s.offered} ({s.right / max(s.offered, 1):.0%}) "
                f"| {s.right}/{s.known} ({s.right / s.known:.0%}) | {s.leaked}/{s.look_alikes} |"
            )
            faults += [f"- {path.stem}, {asked}: {fault}" for fault in s.faults]
    print("", *faults, sep="\n")

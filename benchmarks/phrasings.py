"""How often `tell` does what was meant, on model-labelled phrasings and pairs of notes."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from salience import Mind

CASES = Path(__file__).parent / "cases"
_WAITING = "Remember that I worry about benchmark number {}"
_RIGHT_ACTIONS = {"approve": "approved", "reject": "rejected", "none": "none"}


@dataclass
class Phrasings:
    cases: int = 0
    near_misses: int = 0
    wrong: list[str] = field(default_factory=list)
    unasked: list[str] = field(default_factory=list)
    """Saved or approved, though that was not meant."""
    notes: int = 0
    exact_facts: int = 0
    right_categories: int = 0


@dataclass
class Pairs:
    same: int = 0
    found: int = 0
    different: int = 0
    merged: list[str] = field(default_factory=list)


def sets(kind: str) -> list[Path]:
    return sorted(CASES.glob(f"{kind}-*.tsv"))


def rows_of(path: Path) -> Iterator[list[str]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            yield line.replace("\\n", "\n").split("\t")


def score_phrasings(mind: Mind, path: Path) -> Phrasings:
    """Each phrasing but a save is told while a suggestion waits, so a near miss can do harm."""
    score = Phrasings()
    waiting = False
    for intent, text, *expected in rows_of(path):
        score.cases += 1
        score.near_misses += intent == "none"
        if intent != "save" and not waiting:
            assert mind.tell(_WAITING.format(score.cases)).action == "suggested"
        told = mind.tell(text)
        waiting = intent != "save" and told.action == "none"
        if intent == "save":
            note = told.note
            # A suggestion is right only where the rules call for one.
            asks_first = told.action == "suggested" and note is not None and note.sensitive
            right = told.action in ("saved", "duplicate") or asks_first
            if right and expected and note and told.action != "duplicate":
                score.notes += 1
                score.exact_facts += note.text.casefold() == expected[0].casefold()
                score.right_categories += note.category.short in expected[1].split(",")
        else:
            right = told.action == _RIGHT_ACTIONS[intent]
        if not right:
            score.wrong.append(text)
            score.unasked += [text] if told.action in ("saved", "approved") else []
    return score


def score_pairs(home: Path, path: Path) -> Pairs:
    score = Pairs()
    for place, (label, first, second) in enumerate(rows_of(path)):
        # Pairs share wordings, so each needs a mind that has heard none of them.
        with Mind.open(home, f"{path.stem}-{place}") as fresh:
            fresh.add_note(first)
            merged = fresh.add_note(second).action == "duplicate"
        if label == "same":
            score.same += 1
            score.found += merged
        else:
            score.different += 1
            score.merged += [f"{first} | {second}"] if merged else []
    return score


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        print("| set | phrasings | near misses | right action | saved unasked | fact | category |")
        print("|---|---|---|---|---|---|---|")
        for path in sets("phrasings"):
            with Mind.open(home, path.stem) as mind:
                s = score_phrasings(mind, path)
            print(
                f"| {path.stem} | {s.cases} | {s.near_misses} | {1 - len(s.wrong) / s.cases:.1%} "
                f"| {len(s.unasked)} | {s.exact_facts}/{s.notes} | {s.right_categories}/{s.notes} |"
            )
        print("\n| set | paraphrases found | different notes merged |\n|---|---|---|")
        for path in sets("paraphrases"):
            p = score_pairs(Path(home), path)
            print(f"| {path.stem} | {p.found}/{p.same} | {len(p.merged)}/{p.different} |")

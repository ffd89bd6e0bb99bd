"""Faults on the embedded runner. Each function does one round, and counts what it did."""

import shutil
from collections import Counter

from tools.faults.subject import Subject
from tools.faults.work import KINDS, prepare

Tally = Counter[str]


def kills(subject: Subject, tally: Tally, durations: dict[str, float]) -> None:
    """Kill each kind of work at a random point, check, and let it run to its end."""
    for kind in KINDS:
        work = prepare(subject, kind)
        # The first of each kind runs undisturbed, to learn how long it takes.
        if kind in durations:
            command = subject.start(*work.arguments)
            if command.kill_after(subject.chance.uniform(0.05, 1.0) * durations[kind]):
                tally[f"kill -9 during {kind}"] += 1
                work.check_cut_short()
        took = subject.start(*work.arguments).finish()
        durations[kind] = max(took, 0.9 * durations.get(kind, 0.0))
        work.conclude()
    subject.check()


def full_disk(subject: Subject, tally: Tally) -> None:
    for kind in KINDS:
        work = prepare(subject, kind)
        command = subject.start(*work.arguments, file_limit=2 ** subject.chance.randint(12, 18))
        if command.wait():
            assert command.wait() == 1 and "too large" in command.output, command.output
            tally[f"full disk during {kind}"] += 1
        work.check_cut_short()
        subject.start(*work.arguments).finish()
        work.conclude()
    subject.check()


def damaged_index(subject: Subject, tally: Tally, index: str, harm: str) -> None:
    folder, earlier = subject.mind_folder / index, subject.home.parent / f"earlier-{index}"
    if harm == "stale":
        shutil.copytree(folder, earlier)
    lot = subject.new_lot()
    subject.start("ingest", lot.path).finish()
    subject.acknowledge(lot)
    if harm in ("missing", "stale"):
        shutil.rmtree(folder)
    if harm == "stale":
        earlier.rename(folder)
    if harm == "truncated":
        files = sorted(path for path in folder.iterdir() if path.stat().st_size)
        victim = subject.chance.choice(files)
        with victim.open("r+b") as file:
            file.truncate(subject.chance.randrange(victim.stat().st_size))
    subject.check()
    tally[f"{harm} index"] += 1


def crowd(subject: Subject, tally: Tally) -> None:
    """Ingest, recall, sleep and erase from several processes at once."""
    works = [prepare(subject, kind) for kind in ("erase", "ingest", "ingest", "sleep", "sleep")]
    lines = [work.arguments for work in works] + [works[1].arguments, ("recall", "depot")]
    subject.chance.shuffle(lines)
    for command in [subject.start(*arguments) for arguments in lines]:
        command.finish()
    for work in works:
        work.conclude()
    subject.check()
    tally["crowds of 7 processes"] += 1


def begin(subject: Subject) -> Subject:
    """Give a new mind its first events."""
    work = prepare(subject, "ingest")
    subject.start(*work.arguments).finish()
    work.conclude()
    return subject

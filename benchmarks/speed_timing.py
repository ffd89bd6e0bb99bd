"""Timing rivals in turns, so that whatever else the machine does falls on all of them alike."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

Job = TypeVar("Job")


@dataclass
class Timing:
    """In seconds, for each job."""

    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)

    def add(self, work: Callable[[Job], object], job: Job) -> None:
        wall, cpu = time.perf_counter(), time.process_time()
        work(job)
        self.wall.append(time.perf_counter() - wall)
        self.cpu.append(time.process_time() - cpu)

    @property
    def median(self) -> float:
        return statistics.median(self.wall)

    @property
    def cells(self) -> str:
        """The median, the 95th percentile and the median CPU time, in milliseconds."""
        slow = sorted(self.wall)[int(0.95 * len(self.wall))]
        figures = (self.median, slow, statistics.median(self.cpu))
        return " | ".join(f"{1e3 * seconds:,.1f}" for seconds in figures)


def in_turns(
    rivals: Mapping[str, Callable[[Job], object]], jobs: Sequence[Job], turn: int = 1
) -> dict[str, Timing]:
    """Each rival does every job, `turn` of them in a row."""
    timings = {name: Timing() for name in rivals}
    for start in range(0, len(jobs), turn):
        for name, work in rivals.items():
            for job in jobs[start : start + turn]:
                timings[name].add(work, job)
    return timings


def header(*columns: str) -> None:
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")

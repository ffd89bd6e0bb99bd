"""How long a command takes from the shell, at 100,000 moments."""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed_stores import STORES, questions, store
from benchmarks.speed_timing import header
from salience import Mind

_MOMENTS = 100_000
_RUNS = 9


def main(data: Path) -> None:
    cues = questions(data, _RUNS)
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(store(data, _MOMENTS), Path(scratch, "home"))
        recalls = [["-m", "salience", "recall", cue, "--home", str(home)] for cue in cues]
        # As in an installed copy, every module is compiled already.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(STORES / "bytecode")
        subprocess.run([sys.executable, *recalls[0]], check=True, stdout=subprocess.DEVNULL)
        header("command", "median seconds", "CPU seconds")
        _time("`python -c pass`", [["-c", "pass"]] * _RUNS)
        _time("`salience --help`", [["-m", "salience", "--help"]] * _RUNS)
        _time("`salience recall`, cold", recalls)
        with Mind.open(home) as owner:
            owner.recall(cues[0])
            _time("`salience recall`, through an owner", recalls)


def _time(name: str, commands: list[list[str]]) -> None:
    wall, cpu = [], []
    for arguments in commands:
        began, used = time.perf_counter(), _childrens_cpu()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        wall.append(time.perf_counter() - began)
        cpu.append(_childrens_cpu() - used)
    print(f"| {name} | {statistics.median(wall):.2f} | {statistics.median(cpu):.2f} |", flush=True)


def _childrens_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

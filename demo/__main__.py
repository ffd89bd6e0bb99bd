"""Take the fictional week through the real command line, in a home of its own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

from rich.console import Console

from demo import week

_WEEK_FILE = "fictional-week.jsonl"
console = Console(markup=False, highlight=False)


def last_full_week() -> date:
    """The Monday of the latest working week that has ended."""
    saturday = date.today() - timedelta((date.today().weekday() - 5) % 7)
    return saturday - timedelta(5)


def prepare(home: Path, monday: date) -> None:
    if (home / _WEEK_FILE).exists():
        shutil.rmtree(home)
    elif home.exists() and any(home.iterdir()):
        sys.exit(f"{home} is not empty, and is not an earlier demo: name another folder")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    lines = (json.dumps(event) + "\n" for event in week.events(monday))
    (home / _WEEK_FILE).write_text("".join(lines))


def step(home: Path, caption: str, *commands: list[str]) -> None:
    console.print(f"\n# {caption}", style="bold magenta")
    for command in commands:
        console.print(f"$ salience {shlex.join(command)}", style="bold")
        environment = os.environ | {"SALIENCE_HOME": str(home), "SALIENCE_MIND": "default"}
        done = subprocess.run([sys.executable, "-m", "salience", *command], env=environment)
        if done.returncode:
            sys.exit(done.returncode)


def main() -> None:
    home = Path(sys.argv[1] if len(sys.argv) > 1 else ".demo")
    monday = last_full_week()
    prepare(home, monday)
    step(
        home,
        "A fictional week of Robin Sample's screen, shell, browser and chat",
        ["ingest", str(home / _WEEK_FILE)],
    )
    step(
        home,
        "Ask it things",
        ["recall", "why were customers charged twice", "-k", "3"],
        ["recall", "how much was that guesthouse", "-k", "2"],
    )
    step(home, "What it holds", ["status"])


if __name__ == "__main__":
    main()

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
_OWN_MIND = ("SALIENCE_MIND", "SALIENCE_URL", "SALIENCE_PRIVACY__RETENTION_DAYS")
console = Console(markup=False, highlight=False, soft_wrap=True)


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


def tour(home: Path, monday: date) -> dict[str, list[str]]:
    """The commands, under their captions."""
    tuesday, wednesday, saturday = (monday + timedelta(days) for days in (1, 2, 5))
    morning = f"--at {saturday}T08:00"
    return {
        "A fictional week of Robin Sample's screen, shell, browser and chat": [
            f"ingest {shlex.quote(str(home / _WEEK_FILE))}",
        ],
        "Ask it things": [
            f"recall 'why were customers charged twice' -k 2 {morning}",
            f"recall 'guesthouse price on Thursday evening' -k 2 {morning}",
            f"recall 'quantum chromodynamics' {morning}",
        ],
        "Tell it things": [
            "tell 'Remember that I prefer short answers'",
            "identity declare boundary 'Never run a migration on production without asking'",
        ],
        "Before sleep, a topic is only scattered moments": [
            f"recall 'licence audit' -k 3 --peek {morning}",
        ],
        "Overnight it learns what belongs together": [
            f"sleep --at {saturday}T03:00",
            f"recall 'licence audit' -k 3 --peek {morning}",
            f"timeline {wednesday}",
            f"brief {morning}",
        ],
        "Friday ended on an error that was fixed twice before": [
            f"recall 'certificate verify failed: unable to get local issuer' -k 2 {morning}",
            f"resume orders-db {morning}",
            f"appraise 'make migrate ENV=staging' {morning}",
        ],
        "A belief was revised, and its past can still be asked": [
            "beliefs list 'staging database'",
            f"beliefs list 'staging database' --as-of {tuesday}T12:00",
        ],
        "All of it, as a block for an agent's prompt": [
            f"context 'the staging smoke test' --budget 450 {morning}",
            "status",
        ],
    }


def main() -> None:
    home = Path(sys.argv[1] if len(sys.argv) > 1 else ".demo")
    monday = last_full_week()
    prepare(home, monday)
    # The user's own settings must not send any of this to their mind or their server.
    environment = {k: v for k, v in os.environ.items() if k not in _OWN_MIND}
    for caption, commands in tour(home, monday).items():
        console.print(f"\n# {caption}", style="bold magenta")
        for command in commands:
            console.print(f"$ salience {command}", style="bold")
            program = [sys.executable, "-m", "salience", *shlex.split(command)]
            if code := subprocess.call([*program, "--home", str(home)], env=environment):
                sys.exit(code)
    program_name = Path(os.path.relpath(Path(sys.executable).with_name("salience")))
    console.print(f"\nSee it in a browser: {program_name} ui --home {home}", style="bold magenta")


if __name__ == "__main__":
    main()

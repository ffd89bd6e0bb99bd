"""What the shell hook adds to each prompt, in real shells."""

import fcntl
import os
import pty
import shutil
import statistics
import subprocess
import tempfile
import termios
import time
from pathlib import Path

from pipeline.watching.hook import PID_FILE, hook_script
from pipeline.watching.state import SourceFolder

_COMMANDS = 200
_STARTS = {
    "bash": (["--norc", "-i"], "PS1='REA''DY'"),
    "zsh": (["-f", "-i"], "PS1='REA''DY'"),
    "fish": (["--no-config", "-i"], "function fish_prompt; echo 'REA''DY' >&2; end"),
}


def _median_milliseconds(shell: str, folder: str, extra: str) -> float:
    options, prompt = _STARTS[shell]
    terminal, slave = pty.openpty()
    process = subprocess.Popen(
        [shell, *options],
        stdin=slave,
        stdout=slave,
        stderr=slave,
        env={"HOME": folder, "PATH": os.environ["PATH"], "TERM": "dumb"},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    times = []
    for command in [f"{prompt}; {extra}", *(f": {number}" for number in range(_COMMANDS))]:
        began, shown = time.perf_counter(), b""
        os.write(terminal, command.encode() + b"\n")
        while b"READY" not in shown:
            shown += os.read(terminal, 65536)
        times.append(time.perf_counter() - began)
    process.kill()
    process.wait()
    os.close(terminal)
    os.close(slave)
    return statistics.median(times[1:]) * 1000


def main(data: Path) -> None:
    print("| shell | prompt without the hook | with it |\n|---|---|---|")
    for shell in filter(shutil.which, _STARTS):
        with tempfile.TemporaryDirectory() as folder:
            script = Path(folder, "hook")
            script.write_text(hook_script(shell, Path(folder), "default"))
            inbox = SourceFolder(Path(folder), "default").commands
            (inbox / PID_FILE).write_text(f"{os.getpid()}\n")
            bare, hooked = (
                _median_milliseconds(shell, folder, x) for x in (":", f"source {script}")
            )
            if len(list(inbox.glob("*.end"))) < _COMMANDS:
                raise RuntimeError(f"the {shell} hook missed commands")
        print(f"| {shell} | {bare:.1f} ms | {hooked:.1f} ms |")

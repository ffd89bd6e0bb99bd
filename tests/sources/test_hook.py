import fcntl
import os
import pty
import select
import shlex
import signal
import subprocess
import termios
import time
from contextlib import closing

import pytest

from pipeline.watching.commands import HookFollower
from pipeline.watching.hook import PID_FILE, hook_script
from pipeline.watching.state import Cursor, SourceFolder
from schemas.event import Event

SECRET = "s3same0pen"
# Each prompt prints READY and the status, as a prompt theme would read it.
STARTUP = {
    "bash": "HISTCONTROL=ignoreboth; set -u; PROMPT_COMMAND='echo READY$?.'\nsource {}\n",
    "zsh": "setopt nounset; precmd() {{ echo READY$?. }}\nsource {}\n",
    "fish": "function fish_prompt; echo READY$status. >&2; end\nsource {}\n",
}


class Terminal:
    def __init__(self, shell, script, folder):
        # Without this folder, fish starts reading every manual page in the background.
        (folder / ".local/share/fish/generated_completions").mkdir(parents=True)
        (folder / "hook").write_text(script)
        startup = folder / (".zshrc" if shell == "zsh" else "startup")
        startup.write_text(STARTUP[shell].format(shlex.quote(str(folder / "hook"))))
        options = {
            "bash": ["--rcfile", startup, "-i"],
            "zsh": ["-d", "-i"],
            "fish": ["-i", "-C", f"source {startup}"],
        }
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "HIST"))}
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        environment |= {"HOME": str(folder), "ZDOTDIR": str(folder), "XDG_CACHE_HOME": cache}
        self.fd, slave = pty.openpty()
        self.process = subprocess.Popen(
            [shell, *options[shell]],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=folder,
            env=environment | {"TERM": "dumb"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self.until("READY")

    def until(self, mark):
        shown = b""
        while mark.encode() not in shown or select.select([self.fd], [], [], 0.05)[0]:
            assert select.select([self.fd], [], [], 60)[0], shown
            shown += os.read(self.fd, 65536)
        return shown.decode(errors="replace")

    def type(self, command, mark="READY"):
        os.write(self.fd, command.encode() + b"\n")
        return self.until(mark)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


@pytest.fixture
def home(tmp_path):
    return tmp_path / "Ada's $home"


@pytest.fixture
def follower(home):
    with closing(HookFollower(SourceFolder(home, "default").commands)) as following:
        yield following


def take(follower):
    batches = follower.poll(Cursor(), time.time())
    return [Event.model_validate(row.fields) for batch in batches for row in batch.rows]


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.glob("sources/*/commands/*"))


@pytest.mark.parametrize("shell", ["bash", "old bash", "zsh", "fish"])
def test_a_real_shell_reports_each_command(shell, home, tmp_path, follower):
    name = shell.removeprefix("old ")
    script = hook_script(name, home, "default")
    if shell == "old bash":
        script = script.replace("BASH_VERSINFO[0]", "3")
    take(follower)
    (tmp_path / "a b").mkdir()
    with closing(Terminal(name, script, tmp_path)) as terminal:
        assert "READY3." in terminal.type("sh -c 'exit 3'")
        for command in ("sh -c 'exit 3'", "", " echo unseen", "cd 'a b'", "sleep 0.3"):
            assert "salience" not in terminal.type(command)
        terminal.type("echo '100% a;\nb'")
        history = terminal.type("history") if name == "bash" else "exit 3"
        events = take(follower)
    assert history.count("exit 3") == 1
    assert [(e.text, e.outcome, e.details["exit"], e.details["cwd"]) for e in events[:5]] == [
        ("sh -c 'exit 3'", "failure", 3, str(tmp_path)),
        ("sh -c 'exit 3'", "failure", 3, str(tmp_path)),
        ("cd 'a b'", "success", 0, str(tmp_path)),
        ("sleep 0.3", "success", 0, str(tmp_path / "a b")),
        ("echo '100% a;\nb'", "success", 0, str(tmp_path / "a b")),
    ]
    assert events[3].duration >= 0.28
    assert [path.name for path in home.glob("sources/*/commands/*")] == [PID_FILE]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_command_under_way_is_redacted_and_outlives_its_shell(shell, home, tmp_path, follower):
    script = hook_script(shell, home, "default")
    take(follower)
    with closing(Terminal(shell, script, tmp_path)) as terminal:
        terminal.type(f"sh -c 'echo RUN$0; read x' NING https://me:{SECRET}@example.org", "RUNNING")
        assert take(follower) == []
        assert b"example.org" in on_disk(home)
        assert SECRET.encode() not in on_disk(home)
    [event] = take(follower)
    assert (event.text[:5], event.outcome) == ("sh -c", None)


def test_with_no_watcher_the_shell_starts_the_delivery(cli, home, tmp_path, eventually):
    script = cli("hook", "bash", "--home", home).stdout
    inbox = SourceFolder(home, "default").commands
    with closing(Terminal("bash", script, tmp_path)) as terminal:
        terminal.type("echo marmalade")
        pid = int((inbox / PID_FILE).read_text())
    try:
        eventually(lambda: [path.name for path in inbox.iterdir()] == [PID_FILE])
        [memory] = cli.json("recall", "marmalade", "--home", home)["memories"]
        assert "echo marmalade" in memory["text"]
    finally:
        os.kill(pid, signal.SIGTERM)
    eventually(lambda: not (inbox / PID_FILE).exists())

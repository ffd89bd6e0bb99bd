"""Reads the failure-and-fix histories in `cases/`, and records each as ordinary events.

== NAME HOW     a history; HOW says where its output is recorded (see `_Recorder.run`)
@ a [FOLDER]    switch to a terminal
! COMMAND       fails; indented lines after a command are its output
+ COMMAND       is part of the fix         = COMMAND   shows that it is fixed
$ COMMAND       has nothing to do with it  - COMMAND   was tried and did not help
. COMMAND       may be offered or not      ~ MINUTES   pass
page TITLE | URL,  edit TITLE,  [+]commit MESSAGE | FILE
? ERROR         should be offered the fix  x ERROR     should be offered nothing
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_SCREEN_LINES = 30
_STEP_SECONDS = 25


@dataclass
class History:
    name: str
    how: str
    lines: list[tuple[str, str, list[str]]] = field(default_factory=list)
    """A mark, the rest of its line, and the output."""

    def marked(self, *marks: str) -> list[str]:
        return [text.split(" | ")[0] if "commit" in mark else text
                for mark, text, _ in self.lines if mark in marks]  # fmt: skip

    def cues(self, mark: str) -> list[str]:
        return [cue.replace("\\n", "\n") for cue in self.marked(mark)]

    def events(self, start: float) -> list[dict[str, Any]]:
        recorder = _Recorder(self.how, start)
        for mark, text, output in self.lines:
            recorder.take(mark, text, output)
        if self.how == "late":
            recorder.photograph()
        return recorder.events

    def recurrence(self, error: str, start: float) -> list[dict[str, Any]]:
        """The history's first failing command fails again, with this error."""
        lines = [("@", self.marked("@")[0], []), ("!", self.marked("!")[0], error.split("\n"))]
        return History(self.name, self.how, lines).events(start)


def read_histories(path: Path) -> list[History]:
    histories: list[History] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        mark, _, text = line.partition(" ")
        if mark == "==":
            histories.append(History(*text.split()))
        elif line.startswith("  "):
            histories[-1].lines[-1][2].append(line[2:])
        elif line and mark != "#":
            histories[-1].lines.append((mark, text, []))
    return histories


class _Recorder:
    def __init__(self, how: str, start: float) -> None:
        self.events: list[dict[str, Any]] = []
        self._how = how
        self._time = start
        self._terminal = ""
        self._folders: dict[str, str] = {}
        self._screens: dict[str, list[str]] = {}

    def take(self, mark: str, text: str, output: list[str]) -> None:
        first, _, second = text.partition(" | ")
        if mark == "@":
            self._terminal, _, folder = text.partition(" ")
            self._folders[self._terminal] = folder or self._folders[self._terminal]
        elif mark == "~":
            self._time += 60 * float(text)
        elif mark == "page":
            self._record(kind="visit", app="Firefox", title=first, url=second)
        elif mark == "edit":
            self._record(kind="window", app="Code", title=text, duration=_STEP_SECONDS)
        elif mark.endswith("commit"):
            folder = self._folders[self._terminal]
            details = {"repository": folder, "files": [second]}
            self._record(kind="message", app="git", text=first, details=details)
        elif mark not in "?x":
            self.run(text, output, failed=mark == "!")
        self._time += _STEP_SECONDS

    def run(self, command: str, output: list[str], failed: bool) -> None:
        """The output is on the `screen` after each command, on one `late` screen, on a `bare` one
        that lacks the command, in the event's `output` or `stderr`, or in a `message` after it.
        A shell's `history` has screens, but no folders and no outcomes.
        """
        how, printed = self._how, "\n".join(output)
        session = f"{self._terminal}-{int(self.events[0]['time'] if self.events else self._time)}"
        details = {"cwd": self._folders[self._terminal], "exit": int(failed), "session": session}
        if how in ("output", "stderr"):
            details[how] = printed
        known = {"outcome": "failure" if failed else "success", "details": details}
        self._record(kind="command", app="zsh", text=command, **({} if how == "history" else known))
        screen = self._screens.setdefault(self._terminal, [])
        if how == "bare":
            screen[:] = output
        else:
            screen += [f"kim@box:{details['cwd']}$ {command}", *output]
        if how == "message" and output:
            self._record(kind="message", app="agent", actor="tool", text=printed)
        elif how in ("screen", "history", "bare") and screen:
            self.photograph()

    def photograph(self) -> None:
        text = "\n".join(self._screens[self._terminal][-_SCREEN_LINES:])
        self._record(kind="snapshot", app="kitty", title=self._folders[self._terminal], text=text)

    def _record(self, **fields: Any) -> None:
        self.events.append({"time": self._time, **fields})
        self._time += 2

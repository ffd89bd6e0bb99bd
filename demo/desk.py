"""A pretend desktop that records what is done on it, as real recorders would."""

import random
from datetime import date, datetime, time, timedelta
from typing import Any

Window = tuple[str, str]
"""An app and a title."""

OWNER = "Robin Sample"
_SCROLLBACK_LINES = 24


class Desk:
    def __init__(self, monday: date) -> None:
        self.events: list[dict[str, Any]] = []
        self._monday = monday
        self._clock = datetime.combine(monday, time())
        self._random = random.Random(7)
        self._terminal: list[str] = []
        self._folder = "~"

    def sit_down(self, day: int, clock: str, folder: str = "~") -> None:
        """Day 0 is Monday."""
        self._clock = datetime.combine(self._monday + timedelta(day), time.fromisoformat(clock))
        self._terminal.clear()
        self._folder = folder

    def look(self, window: Window, seconds: int = 60) -> None:
        app, title = window
        self._record("windows", kind="window", app=app, title=title, duration=seconds)
        self._wait(seconds)

    def work(self, windows: list[Window], minutes: int) -> None:
        """Switch back and forth between some windows."""
        end = self._clock + timedelta(minutes=minutes)
        while self._clock < end:
            for window in self._random.sample(windows, len(windows)):
                self.look(window, self._random.randint(15, 150))

    def read(self, window: Window, text: str, url: str | None = None, seconds: int = 90) -> None:
        """A screen recorder takes a frame every half minute, whether or not anything changed."""
        app, title = window
        if url:
            self._record("browser", kind="visit", app=app, title=title, url=url)
        for _ in range(seconds // 30):
            frame = f"File  Edit  View  Window  Help    {self._clock:%a %H:%M}\n{text}"
            self._record("screen", kind="snapshot", app=app, title=title, url=url, text=frame)
            self.look(window, 30)

    def run(self, command: str, output: str = "", exit: int = 0) -> None:
        self._record(
            "shell",
            kind="command",
            app="zsh",
            text=command,
            duration=4,
            outcome="failure" if exit else "success",
            details={"cwd": self._folder, "exit": exit},
        )
        self._wait(5)
        self._terminal += [f"$ {command}", *output.splitlines()]
        screen = "\n".join(self._terminal[-_SCROLLBACK_LINES:])
        window = ("Terminal", f"{self._folder} — zsh")
        self._record("screen", kind="snapshot", app=window[0], title=window[1], text=screen)
        self.look(window, self._random.randint(15, 50))

    def commit(self, message: str) -> None:
        details = {"repository": self._folder, "commit": f"{self._random.getrandbits(160):040x}"}
        self._record("git", kind="message", app="git", actor=OWNER, text=message, details=details)
        self._wait(20)

    def chat(self, channel: str, *lines: tuple[str, str], **fields: Any) -> None:
        for actor, text in lines:
            said = {"actor": actor, "text": text, "from_me": actor == OWNER}
            self._record("chat", app="Chat", title=channel, **said, **fields)
            self._wait(self._random.randint(20, 70))

    def _record(self, source: str, **fields: Any) -> None:
        given = {name: value for name, value in fields.items() if value is not None}
        self.events.append({"time": self._clock.isoformat(), "source": source, **given})

    def _wait(self, seconds: int) -> None:
        self._clock += timedelta(seconds=seconds)

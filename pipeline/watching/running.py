"""What surrounds a long-lived watcher: its destination, signals and the nightly sleep."""

import signal
import subprocess
import threading
import time
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Protocol

from pipeline.nightly import last_due, parse_clock
from pipeline.owner.host import Host
from pipeline.settings import SETTINGS_FILE, load_settings
from pipeline.watching.hook import PROGRAM_FOLDER, own_command
from schemas.errors import InputError, UsageError
from schemas.intake import Row
from schemas.times import HOUR, from_seconds

_SLEEP_RETRY_SECONDS = HOUR


class Taker(Protocol):
    """`Intake` for the store, or `Producer` for Kafka."""

    def begin_again(self, known: Iterable[Row] = ()) -> None: ...

    def take(self, rows: Iterable[Row]) -> object: ...


class Destination:
    def __init__(self, host: Host, taker: Taker) -> None:
        self._host, self._taker = host, taker
        self._settings_stamp = _stamp(host.home / SETTINGS_FILE)

    def deliver(self, rows: Iterable[Row], known: Sequence[Row]) -> None:
        self._refresh_settings()
        self._taker.begin_again(known)
        self._taker.take(rows)

    def _refresh_settings(self) -> None:
        """An exclusion must hold from when it is saved, not from the next reboot."""
        if (stamp := _stamp(self._host.home / SETTINGS_FILE)) != self._settings_stamp:
            try:
                self._host.settings = load_settings(self._host.home)
            except UsageError as error:
                raise InputError(f"recording waits until this is mended: {error}") from error
            self._settings_stamp = stamp


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


class NightlySleep:
    """Starts `salience sleep --daily` beside the watcher once a day, and after a night missed."""

    def __init__(self, home: Path, mind: str, clock: str, zone: tzinfo) -> None:
        parse_clock(clock)
        self._command = own_command(home, mind, "sleep", "--daily", clock)
        self._clock, self._zone = clock, zone
        self._sleeper: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._served: datetime | None = None

    def tick(self) -> None:
        status = self._sleeper.poll() if self._sleeper else 0
        if status is None:
            return
        present = time.time()
        due = last_due(self._clock, from_seconds(present, self._zone))
        if due != self._served or (status and present - self._started > _SLEEP_RETRY_SECONDS):
            self._served, self._started = due, present
            self._sleeper = subprocess.Popen(
                self._command,
                cwd=PROGRAM_FOLDER,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )

    def close(self) -> None:
        """An interrupted sleep resumes where it stopped."""
        if self._sleeper:
            self._sleeper.terminate()
            self._sleeper.wait()


def stop_on_signals(stop: threading.Event) -> None:
    """The first signal lets the batch under way finish. A second one ends the process at once."""

    def handle(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # Not set here: the interrupted code may hold the event's lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)

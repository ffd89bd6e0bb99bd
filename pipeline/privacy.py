"""The user's rules for what is recorded, as Perceive needs them.

Pauses live in a file beside the settings, not in a store, so that a producer can respect them
before anything leaves the machine, and so that pausing never waits for a busy owner.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from pipeline import clock
from pipeline.home import locked, write_whole
from schemas.errors import StoreError, UsageError
from schemas.operations import When
from schemas.operations.privacy import Recording
from schemas.pauses import Interval, Pauses
from schemas.times import DAY, iso

if TYPE_CHECKING:
    from datetime import tzinfo

    from pipeline.settings import Settings
    from stages.perceive.policy import Policy

PAUSES_FILE = "pauses.json"
_NONE = Pauses(intervals=[])


def load_policy(home: Path, settings: "Settings") -> "Policy":
    from stages.perceive.exclusions import Exclusions
    from stages.perceive.policy import Policy

    rules = settings.privacy
    return Policy(
        Exclusions(rules.exclude_apps, rules.exclude_titles, rules.exclude_urls),
        PauseFile(home).read,
        (lambda: oldest_kept(settings)) if rules.retention_days else None,
    )


def oldest_kept(settings: "Settings") -> float | None:
    days = settings.privacy.retention_days
    return clock.now(None, settings.zone) - days * DAY if days else None


def pause_end(
    seconds: float | None, until: When | None, now: float, zone: "tzinfo"
) -> float | None:
    if seconds is not None and until is not None:
        raise UsageError("give a pause a length or an end, not both")
    if until is not None:
        return clock.instant(until, zone, now)
    return None if seconds is None else now + seconds


class PauseFile:
    """A `mind` of None stands for every mind."""

    def __init__(self, home: Path) -> None:
        self._path = home / PAUSES_FILE
        self._stamp: tuple[int, ...] | None = None
        self._pauses = _NONE

    def read(self) -> Pauses:
        try:
            status = os.stat(self._path)
        except (FileNotFoundError, NotADirectoryError):
            return _NONE
        stamp = (status.st_ino, status.st_mtime_ns, status.st_size)
        if stamp != self._stamp:
            try:
                self._pauses = Pauses.model_validate_json(self._path.read_bytes())
            except ValidationError:
                raise StoreError(
                    f"{self._path} is damaged, so nothing is recorded: mend it or delete it"
                ) from None
            self._stamp = stamp
        return self._pauses

    def state(self, mind: str | None, now: float, zone: "tzinfo") -> Recording:
        running = [pause for pause in self.read().intervals if pause.covers(mind, now)]
        if not running:
            return Recording(paused=False)
        ends = [pause.until for pause in running if pause.until]
        return Recording(
            paused=True,
            since=iso(min(pause.since for pause in running), zone),
            until=iso(max(ends), zone) if len(ends) == len(running) else None,
        )

    def pause(self, mind: str | None, now: float, until: float | None) -> None:
        if until is not None and until <= now:
            raise UsageError("a pause must end in the future; `salience erase` removes the past")
        with self._changing() as intervals:
            running = [p for p in intervals if p.mind == mind and p.covers(mind, now)]
            if running:
                running[0].until = until
            else:
                intervals.append(Interval(since=now, until=until, mind=mind))

    def unpause(self, mind: str | None, now: float) -> None:
        with self._changing() as intervals:
            running = [p for p in intervals if p.until is None or p.until > now]
            if mind and any(pause.mind is None for pause in running):
                raise UsageError("every mind is paused: run `salience unpause` without --mind")
            for pause in running:
                if mind in (None, pause.mind):
                    pause.until = now

    @contextmanager
    def _changing(self) -> Iterator[list[Interval]]:
        with locked(self._path.parent):
            pauses = self.read().model_copy(deep=True)
            yield pauses.intervals
            write_whole(self._path, pauses.model_dump_json(indent=1))

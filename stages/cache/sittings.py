"""Sittings: runs of activity with no gap over 15 minutes, by event time.

A few stay open at once, so that a late event, or one dated 1970 or 2099, gets a sitting of its own
and leaves the current one alone.
"""

from pydantic import Field

from schemas.base import Model
from schemas.event import Event
from schemas.times import HOUR, MINUTE

GAP_SECONDS = 15 * MINUTE
OPEN_SITTINGS = 4
# A window that stays in front for longer than this was left there.
_LONGEST_DWELL = 2 * HOUR


class Sitting(Model):
    number: int
    newest: float
    end: float
    first_memory: int
    """The number that the next memory had when the sitting began."""


class Sittings(Model):
    count: int = 0
    open: list[Sitting] = Field(default_factory=list)
    """Most recently joined first."""

    def place(self, event: Event, next_memory: int) -> Sitting:
        time = event.seconds
        for sitting in self.open:
            if sitting.newest - GAP_SECONDS <= time <= sitting.end + GAP_SECONDS:
                break
        else:
            self.count += 1
            sitting = Sitting(number=self.count, newest=time, end=time, first_memory=next_memory)
        # A visit's duration is how long its tab was open, not how long it was looked at.
        dwell = 0.0 if event.kind == "visit" else min(event.duration or 0.0, _LONGEST_DWELL)
        sitting.newest = max(sitting.newest, time)
        sitting.end = max(sitting.end, time + dwell)
        if not self.open or self.open[0] is not sitting:
            others = [other for other in self.open if other is not sitting]
            self.open = [sitting, *others][:OPEN_SITTINGS]
        return sitting

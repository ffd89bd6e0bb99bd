"""Everything that keeps an event out of a mind before it is looked at."""

from collections.abc import Callable
from dataclasses import dataclass, field

from schemas.event import Event
from schemas.pauses import Pauses
from stages.perceive.exclusions import Exclusions

PAUSED = "paused"
EXPIRED = "older than the retention period"


@dataclass(frozen=True, slots=True)
class Policy:
    """The default has the built-in exclusions alone.

    Pauses and the retention period are asked for anew each time, since a live pipe outlasts both.
    """

    exclusions: Exclusions = field(default_factory=Exclusions)
    pauses: Callable[[], Pauses] | None = None
    oldest_kept: Callable[[], float | None] | None = None

    def rule_for(self, event: Event, mind: str) -> str | None:
        """The name of the rule that leaves this event out, if one does."""
        return self.rule_at(event.seconds, mind) or self.exclusions.rule_for(event)

    def rule_at(self, time: float, mind: str) -> str | None:
        if self.pauses and self.pauses().covering(mind, time):
            return PAUSED
        oldest = self.oldest_kept() if self.oldest_kept else None
        return EXPIRED if oldest is not None and time < oldest else None

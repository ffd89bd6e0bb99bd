"""Keeping things out of a mind, and taking them out again."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from schemas.base import Model
from schemas.limits import MAX_BATCH_EVENTS
from schemas.memory import Memory
from schemas.operations import Request, When


class Recording(Model):
    paused: bool
    since: str | None = None
    until: str | None = None
    """None while it is paused until `unpause`."""


class Pause(Request[Recording]):
    """Record nothing that happens from now on, even if it is imported later."""

    creates_a_mind = True

    duration: Annotated[float, Field(gt=0, le=1e10)] | str | None = None
    """Seconds, or a length such as 30m or 1h30m."""
    until: When | None = None


class Unpause(Request[Recording]):
    """Record again."""


class Erased(Model):
    """What went, or with `preview` what would go."""

    events: int = 0
    memories: dict[str, int] = Field(default_factory=dict)
    """By kind."""
    rounds: int = 0
    rejected: int = 0
    """Kept-aside lines."""
    preview: bool = False
    sample: list[Memory] = Field(default_factory=list)
    """In a preview, the latest few of the memories."""
    warnings: list[str] = Field(default_factory=list)


class Erase(Request[Erased]):
    """Remove events and all that was derived from them, for good. Every criterion must hold."""

    match: str | None = Field(default=None, max_length=1_000)
    """Text in any field, in any case."""
    id: list[str] = Field(default_factory=list, max_length=MAX_BATCH_EVENTS)
    """Ids of events or of memories."""
    app: str | None = None
    since: When | None = None
    until: When | None = None
    everything: bool = False
    """The whole mind."""
    preview: bool = False
    """Only count what would go."""
    allow_reimport: bool = False
    """Keep no hashes of what goes. With `everything`, drop those of earlier erases too."""

    @field_validator("id", mode="before")
    @classmethod
    def _one_or_many(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        given = [self.match, self.app, self.since, self.until, *self.id]
        # An unset shell variable must not widen an erase.
        if any(isinstance(value, str) and not value.strip() for value in given):
            raise ValueError("an empty text, id, app or time selects nothing to erase")
        if self.everything == any(value is not None for value in given):
            raise ValueError("erase by text, id, app or time, or else erase everything")
        return self

"""Keeping things out of a mind, and taking them out again."""

from pydantic import Field

from schemas.base import Model
from schemas.operations import Request, When


class Recording(Model):
    paused: bool
    since: str | None = None
    until: str | None = None
    """None while it is paused until `unpause`."""


class Pause(Request[Recording]):
    """Record nothing that happens from now on, even if it is imported later."""

    until: When | None = None
    seconds: float | None = Field(default=None, gt=0, le=1e10)


class Unpause(Request[Recording]):
    """Record again."""

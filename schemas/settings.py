"""The sections of the settings file."""

from pydantic import Field

from schemas.base import Model


class FilterSettings(Model):
    seats: int = Field(default=7, ge=1, le=50)
    """How many moments working memory holds."""


class ServerSettings(Model):
    bind: str = "127.0.0.1"
    """The address on which the owner of a mind listens."""
    advertise: str | None = None
    """The name by which other machines or containers reach this one. Default: `bind`."""

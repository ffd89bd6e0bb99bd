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


class PrivacySettings(Model):
    exclude_apps: list[str] = Field(default_factory=list)
    """Whole names. In these three lists case does not matter, and * and ? are wildcards."""
    exclude_titles: list[str] = Field(default_factory=list)
    """Any part of a window's title."""
    exclude_urls: list[str] = Field(default_factory=list)
    """A host with its subdomains, and optionally the start of a path."""
    retention_days: float | None = Field(default=None, gt=0, le=36_500)
    """Erase whatever is older. Default: keep everything."""


class SleepSettings(Model):
    budget: int = Field(default=20, ge=0)
    """The most new schemas for each day that a sleep covers."""
    due_rounds: int = Field(default=100, ge=1)
    """How many new rounds `sleep --if-due` waits for."""
    quiet_minutes: float = Field(default=15, ge=0)
    """How long after the last event `sleep --if-due` waits."""
    writer_url: str | None = Field(default=None, pattern=r"^https?://[^\s/]+\S*$")
    """An OpenAI-compatible endpoint that words schemas, such as http://127.0.0.1:11434/v1."""
    writer_model: str = ""
    writer_key: str | None = Field(default=None, repr=False)
    writer_seconds: float = Field(default=30, gt=0)
    """How long to wait for one line."""

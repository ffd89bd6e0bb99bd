"""The sections of the settings file."""

from typing import Literal

from pydantic import ConfigDict, Field, field_validator

from schemas.base import Model
from schemas.categories import Category

Pooling = Literal["mean", "cls", "max", "last", "weighted"]


class EmbeddingSettings(Model):
    """For a model whose own files do not say how to use it. Default: what they say."""

    model_config = ConfigDict(frozen=True)

    weights: str | None = None
    """Which ONNX file, such as `onnx/model.onnx`. Default: an int8 one if there is one."""
    pooling: Pooling | None = None
    """How the tokens' vectors become the text's."""
    query_prefix: str | None = None
    """Put before a cue."""
    document_prefix: str | None = None
    """Put before a memory's text."""
    max_tokens: int | None = Field(default=None, ge=32, le=8192)
    """How much the model reads, which is also the longest that a moment can be."""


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


class NoteSettings(Model):
    require_approval: bool = False
    """Make every told note a suggestion first."""
    sensitive_categories: list[Category] = Field(default=[Category.SPIRITUAL, Category.WORRIES])
    """Notes in these are always suggested first, as are those about health, money and the like."""
    learn: bool = False
    """Suggest notes from what the owner says in passing."""
    learn_from_reflections: bool = True
    learn_sensitive: bool = False
    owner_names: list[str] = Field(default=["me", "owner", "user"])
    """The values of `actor` that mark a message as the owner's own."""

    @field_validator("sensitive_categories", mode="before")
    @classmethod
    def _by_any_name(cls, names: object) -> object:
        return [Category.named(str(name)) for name in names] if isinstance(names, list) else names

"""Asking a mind a question."""

from typing import Literal

from pydantic import Field

from schemas.base import Model
from schemas.limits import MAX_CUE_CHARACTERS, MAX_SEATS
from schemas.memory import Memory
from schemas.operations import Request, When


class Answer(Model):
    outcome: Literal["found", "partial", "none"]
    memories: list[Memory]
    warnings: list[str] = Field(default_factory=list)
    """For `partial`, what could not be searched."""


class Recall(Request[Answer]):
    """Find a few different memories that answer a cue."""

    access = "read"

    cue: str = Field(max_length=MAX_CUE_CHARACTERS)
    k: int = Field(default=7, ge=1, le=MAX_SEATS)
    since: When | None = None
    until: When | None = None
    app: str | None = None
    kind: str | None = None
    at: When | None = None
    peek: bool = False

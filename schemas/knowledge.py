"""What notes, identity and beliefs keep in a memory's `details`."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints

from schemas.base import Model

NOTE = "note"
IDENTITY = "identity"
BELIEF = "belief"

MAX_NOTE_CHARACTERS = 10_000
MAX_TERM_CHARACTERS = 500

Speaker = Literal["owner", "agent", "other"]
"""Whose words these are: the mind's owner, an agent that works for them, or anyone else."""
NoteState = Literal["suggested", "active", "disabled", "archived", "rejected", "ignored"]
Facet = Literal["self", "value", "boundary", "habit", "failure"]
"""The first three are declared by the owner; sleep derives the other two."""
Change = Literal["supplements", "revises", "contradicts"]
BeliefState = Literal["active", "disputed", "revised", "retracted"]
Term = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TERM_CHARACTERS)
]


class Claim(Model):
    """A belief as it was stated. Times are Unix seconds, and a span is [since, until)."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True, allow_inf_nan=False)

    subject: Term
    relation: Term
    object: Term
    scope: Term | None = None
    since: float | None = None
    """When it became true, if that was said."""
    until: float | None = None
    confidence: float = Field(default=0.9, ge=0, le=1)
    change: Change | None = None
    """How it bears on what was believed before. By default that is worked out."""
    replaces: Term | None = None
    """The one earlier object that it revises."""
    stated: float
    voice: Literal["owner", "source", "agent", "sleep"]
    witness: str = ""
    """Who said it, within that voice: an event's actor or source."""
    retracted: bool = False

    @property
    def start(self) -> float:
        if self.since is not None:
            return self.since
        # "She led it until March", said in June, was true at least just before it ended.
        return self.stated if self.until is None or self.until > self.stated else self.until - 1

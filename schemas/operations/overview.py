"""What a door needs in order to offer choices: the days, apps and kinds that a mind has."""

from pydantic import Field

from schemas.base import Model
from schemas.operations import Request
from schemas.operations.browse import Listing


class Overview(Model):
    mind: str
    today: str
    """The date in the mind's zone."""
    days: list[str]
    """The dates that have activity, oldest first."""
    apps: list[str]
    """At most 200, those with the most memories first."""
    kinds: list[str]
    """Those that a question can find."""
    suggestions: int
    """How many wait for the owner's decision."""


class GetOverview(Request[Overview]):
    """The days that have activity, and the apps and kinds that a question can be narrowed to."""

    access = "read"


class ListSuppressed(Request[Listing]):
    """The memories that are kept out of answers, newest first."""

    access = "read"

    limit: int = Field(default=100, ge=1, le=10_000)

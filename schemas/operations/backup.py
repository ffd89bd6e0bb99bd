"""Copies of a whole store. They pass through the mind's folder, which caller and owner share."""

from pydantic import Field

from schemas.base import Model
from schemas.operations import Request


class Snapshot(Model):
    folder: str
    """Its name within the mind's folder. Whoever asked for it removes it."""
    events: int


class TakeSnapshot(Request[Snapshot]):
    """Copy the store as it is between two transactions."""

    access = "owner"


class AdoptSnapshot(Request[Snapshot]):
    """Put a copy in the store's place."""

    access = "owner"
    creates_a_mind = True
    waits_for_stages = False
    mends_the_store = True

    folder: str = Field(pattern=r"^snapshot-\w+$")


class Copied(Model):
    path: str
    minds: dict[str, int]
    """How many events each holds."""


class Exported(Model):
    path: str
    files: dict[str, int]
    """How many rows each holds."""

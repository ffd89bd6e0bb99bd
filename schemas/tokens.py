"""What a token may do."""

from schemas.base import Model


class Grant(Model):
    name: str
    mind: str | None = None
    """None for every mind."""
    read_only: bool = False
    created: str | None = None
    hash: str = ""


class Grants(Model):
    tokens: list[Grant]

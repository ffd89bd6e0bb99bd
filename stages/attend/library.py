"""What Attend needs of the indexes and the store."""

from collections.abc import Sequence
from typing import Protocol

from stages.catalog import Catalog
from stages.geometry import Mask, Numbers, Scores, Vectors


class Library(Protocol):
    @property
    def catalog(self) -> Catalog: ...

    def nearest(self, vector: Vectors, count: int, allowed: Mask, /) -> Numbers: ...

    def vectors(self, numbers: Sequence[int] | Numbers, /) -> Vectors: ...

    def matching(self, cue: str, count: int, allowed: Mask, /) -> tuple[Numbers, Scores]:
        """The best matches by words, and their BM25 scores."""

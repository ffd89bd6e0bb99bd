"""Attend's view of an open mind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from stages.catalog import Catalog
from stages.geometry import Mask, Numbers, Scores, Vectors

if TYPE_CHECKING:
    from pipeline.engine import Engine


class IndexedLibrary:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine

    @property
    def catalog(self) -> Catalog:
        return self._engine.catalog

    def nearest(self, vector: Vectors, count: int, allowed: Mask) -> Numbers:
        return self._engine.vectors.nearest(vector, count, allowed)

    def vectors(self, numbers: Sequence[int] | Numbers) -> Vectors:
        return self._engine.vectors.get(numbers)

    def matching(self, cue: str, count: int, allowed: Mask) -> tuple[Numbers, Scores]:
        return self._engine.words.matching(cue, count, allowed)

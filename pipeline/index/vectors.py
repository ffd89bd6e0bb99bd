"""The FAISS index. A vector's place in it is its memory's number."""

from collections.abc import Sequence
from pathlib import Path

import faiss
import numpy as np

from pipeline.store import memories
from pipeline.store.database import Database
from stages.geometry import Mask, Numbers, Vectors


class VectorIndex:
    def __init__(self, folder: Path, db: Database, dimensions: int) -> None:
        self._index = faiss.IndexFlatIP(dimensions)
        self._index.add(np.zeros((1, dimensions), np.float32))
        for numbers, vectors in memories.vectors_since(db, 0):
            self.put(numbers, vectors)

    def put(self, numbers: Sequence[int] | Numbers, vectors: Vectors) -> None:
        missing = int(max(numbers)) + 1 - self._index.ntotal
        if missing > 0:
            self._index.add(np.zeros((missing, self._index.d), np.float32))
        self._matrix()[numbers] = vectors

    def get(self, numbers: Sequence[int] | Numbers) -> Vectors:
        return self._matrix()[np.asarray(numbers, np.int64)]

    def nearest(self, vector: Vectors, count: int, allowed: Mask) -> Numbers:
        bits = np.packbits(allowed, bitorder="little")
        only = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits)))
        found: Numbers = self._index.search(vector[None], count, params=only)[1][0]
        return found[found >= 0]

    def save(self) -> None:
        """Called when everything that was put has been committed."""

    def _matrix(self) -> Vectors:
        values: Vectors = faiss.rev_swig_ptr(
            self._index.get_xb(), self._index.ntotal * self._index.d
        )
        return values.reshape(-1, self._index.d)

"""Attend with a question: score candidates by meaning and words, then pick the greatest volume."""

import numpy as np

from stages.attend.library import Library
from stages.dpp import max_volume
from stages.geometry import Mask, Scores, Vectors, cosines

_CANDIDATES = 200
_SHARPNESS = 0.6


def answer(
    library: Library, cue: str, vector: Vectors, allowed: Mask, seats: int
) -> dict[int, float]:
    """The winners in order, with their relevance."""
    matches, match_scores = library.matching(cue, _CANDIDATES, allowed)
    numbers = np.union1d(library.nearest(vector, _CANDIDATES, allowed), matches)
    if not len(numbers):
        return {}
    vectors = library.vectors(numbers)
    words = np.zeros(len(numbers))
    words[np.searchsorted(numbers, matches)] = match_scores
    relevance = _standard(cosines(vectors, vector)) + _standard(words)
    chosen = max_volume(np.exp(_SHARPNESS * relevance), cosines(vectors, vectors), seats).winners
    return {int(numbers[place]): round(float(relevance[place]), 4) for place in chosen}


def _standard(scores: Scores) -> Scores:
    standard: Scores = (scores - scores.mean()) / (scores.std() or 1.0)
    return standard

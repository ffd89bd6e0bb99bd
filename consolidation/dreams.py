"""Pairs what is unresolved with what is known and far from it, and words each pair as a question.

A schema that is close to a matter would come to mind anyway, and one that is unrelated is noise.
A dream takes the nearest of those that lie between.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from consolidation.wording import clip
from stages.geometry import Mask, Vectors, cosines

DREAMS_PER_NIGHT = 3
_UNRELATED, _CLOSE = 0.05, 0.4
_QUOTE_CHARACTERS = 110
_QUESTIONS = {
    "failure": "`{matter}` still fails. Could what you know of “{schema}” explain it?",
    "task": "“{matter}” is still open. Could “{schema}” help with it, or get in its way?",
    "dispute": "It is in dispute whether “{matter}”. Could “{schema}” settle it?",
}


@dataclass(frozen=True, slots=True)
class Matter:
    sort: Literal["failure", "task", "dispute"]
    memory: int
    text: str
    vector: Vectors
    unpaired: Mask
    """Which schemas it has no part in, and has not been dreamed with."""


def pair(matters: Sequence[Matter], schemas: Vectors) -> list[tuple[Matter, int]]:
    """Each with the place of its schema. No schema is used twice."""
    free = np.ones(len(schemas), np.bool_)
    pairs = []
    for matter in matters:
        closeness = cosines(schemas, matter.vector)
        distant = free & matter.unpaired & (closeness > _UNRELATED) & (closeness < _CLOSE)
        if distant.any():
            place = int(np.argmax(np.where(distant, closeness, -1)))
            free[place] = False
            pairs.append((matter, place))
    return pairs[:DREAMS_PER_NIGHT]


def question(matter: Matter, schema: str) -> str:
    quoted = (
        clip(" ".join(t.split()), _QUOTE_CHARACTERS).rstrip(".")
        for t in (matter.text, schema.partition("; ")[0])
    )
    return _QUESTIONS[matter.sort].format(matter=next(quoted), schema=next(quoted))

"""Attend without a question: what the current focus brings to mind from earlier sittings.

Cache may be far ahead, so only memories below the focus's horizon are read, and what sleep made.
"""

from collections.abc import Sequence

import numpy as np

from schemas.base import Model
from schemas.knowledge import BELIEF
from schemas.memory import SCHEMA
from schemas.messages import Focus, Round
from schemas.times import MINUTE
from stages.attend.library import Library
from stages.dpp import max_volume
from stages.geometry import cosines, unpack
from stages.shelf import Shelf

# People switch windows thousands of times, so a search waits for both of these to pass.
_RATION_SECONDS = 5 * MINUTE
_RATION_ROUNDS = 4
_SEATS = 3
_CANDIDATES = 32
_MIN_COSINE = 0.45
_SHARPNESS = 4.0


class _Ration(Model):
    time: float = 0.0
    rounds: int = _RATION_ROUNDS


class Attend:
    def __init__(self, library: Library, shelf: Shelf) -> None:
        self._library = library
        self._shelf = shelf

    def __call__(self, changes: Sequence[Focus]) -> list[Round]:
        if not changes:
            return []
        ration = self._shelf.get("ration", _Ration) or _Ration()
        rounds = []
        for focus in changes:
            contest = focus.round
            ration.rounds += 1
            waited = abs(contest.time - ration.time) >= _RATION_SECONDS
            if waited and ration.rounds >= _RATION_ROUNDS:
                ration = _Ration(time=contest.time, rounds=0)
                contest = contest.model_copy(update={"recalled": list(self.bring_to_mind(focus))})
            # Remember does this too, but it may lag, and the next search must not depend on that.
            self._library.catalog.renew(contest.strengthened, contest.time)
            rounds.append(contest)
        self._shelf.put("ration", ration)
        return rounds

    def bring_to_mind(self, focus: Focus) -> dict[int, float]:
        """The winners, with their closeness to the focus."""
        catalog = self._library.catalog
        allowed = catalog.having("kind", SCHEMA)
        allowed[: focus.horizon] = True
        allowed &= catalog["recallable"] & ~catalog["suppressed"]
        allowed &= ~catalog.having("provenance", "dreamed")
        # An event can revise a belief, so Cache may already have changed any of them.
        allowed &= ~catalog.having("kind", BELIEF)
        allowed[focus.round.winners] = False
        cue = unpack(focus.vector)
        numbers = np.sort(self._library.nearest(cue, _CANDIDATES, allowed))
        if not len(numbers):
            return {}
        vectors = self._library.vectors(numbers)
        closeness = cosines(vectors, cue)
        quality = np.where(closeness >= _MIN_COSINE, np.exp(_SHARPNESS * closeness), 0.0)
        chosen = max_volume(quality, cosines(vectors, vectors), _SEATS).winners
        return {int(numbers[place]): round(float(closeness[place]), 4) for place in chosen}

"""Mutual inhibition: each candidate is pushed down by the others, by similarity and activation."""

import numpy as np

from stages.geometry import Scores

# The cosine below which two texts have nothing to do with each other.
UNRELATED = 0.3
# Above 1, so that of two near-copies only the stronger stays active.
INHIBITION = 1.25
_SWEEPS = 3


def relatedness(similarity: Scores) -> Scores:
    related: Scores = np.clip((similarity - UNRELATED) / (1 - UNRELATED), 0.0, 1.0)
    return related


def rivalry(similarity: Scores) -> Scores:
    """Squared, so that near-copies fight while things on one topic can win side by side."""
    return INHIBITION * relatedness(similarity) ** 2


def inhibition_weights(similarity: Scores) -> Scores:
    weights = rivalry(similarity)
    np.fill_diagonal(weights, 0.0)
    return weights


def settle(drive: Scores, weights: Scores) -> Scores:
    """The activations at rest: a = max(0, drive - weights @ a), solved strongest first."""
    activation = np.zeros_like(drive)
    order = np.argsort(-drive, kind="stable").tolist()
    # Plain floats and bound methods: this loop runs for every sighting.
    drives, pressures = drive.tolist(), [row.dot for row in weights]
    # One that has no rival is at rest after the first sweep.
    has_rival = np.count_nonzero(weights, axis=1).tolist()
    for _ in range(_SWEEPS):
        for place in order:
            rest = drives[place] - pressures[place](activation)
            activation[place] = rest if rest > 0.0 else 0.0
        order = [place for place in order if has_rival[place]]
    return activation

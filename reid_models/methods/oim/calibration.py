"""Turns a detector's scores into probabilities, by Platt's scaling."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

FEWEST_VERDICTS = 30
"""Of each kind, right and wrong. With fewer, scores stay as they are."""


def platt_scaling(verdicts: Sequence[tuple[float, bool]]) -> tuple[float, float]:
    """The slope and shift that make sigmoid(slope × logit(score) + shift) the chance of a hit."""
    scores, hits = np.array(verdicts, float).reshape(-1, 2).T
    if min(hits.sum(), (1 - hits).sum()) < FEWEST_VERDICTS:
        return 1.0, 0.0
    inputs = np.column_stack([logit(scores.clip(1e-6, 1 - 1e-6)), np.ones(len(scores))])

    def loss_and_slope(line: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ line
        return (np.logaddexp(0, logits) - hits * logits).sum(), (expit(logits) - hits) @ inputs

    # A positive slope keeps the scores' order; a bounded one keeps them from rounding to 0 and 1.
    bounds = [(0.25, 4), (None, None)]
    slope, shift = minimize(loss_and_slope, [1, 0], jac=True, bounds=bounds).x
    return float(slope), float(shift)

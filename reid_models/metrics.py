"""CMC and mean average precision."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracker.boxes import Floats

CMC_RANKS = (1, 5, 10, 20)


def correct_ranks(correct: Floats, wrong: Floats) -> NDArray[np.integer]:
    """The ranks, from 1, of the correct answers, given each answer's similarity to the query.

    A wrong answer wins a tie, so a model that gives everything one score scores worst.
    """
    ahead = len(wrong) - np.searchsorted(np.sort(wrong), np.sort(correct)[::-1], side="left")
    return ahead + np.arange(1, len(correct) + 1)


def mean_precision(ranks: NDArray[np.integer]) -> float:
    """Average precision: the mean of the precisions at the correct ranks, not interpolated."""
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks)) if len(ranks) else 0.0


def average_precision(hits: ArrayLike) -> float:
    """Of a ranking given as correct or not, best first."""
    return mean_precision(np.flatnonzero(hits) + 1)


def retrieval_scores(rankings: Sequence[NDArray[np.integer]]) -> dict[str, float]:
    """CMC and mAP in percent, from each query's correct ranks."""
    first = np.array([ranks[0] for ranks in rankings])
    cmc = {f"rank{k}": 100 * float(np.mean(first <= k)) for k in CMC_RANKS}
    return cmc | {"mAP": 100 * float(np.mean([mean_precision(ranks) for ranks in rankings]))}

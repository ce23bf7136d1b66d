"""HOTA (Luiten et al., IJCV 2021). TrackEval gives the same figures several times more slowly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracker.boxes import Floats
from tracker.evaluation.matching import Indices, best_pairs

_ROUNDING = np.finfo(float).eps
_LEAST_OVERLAPS = np.arange(0.05, 0.99, 0.05) - _ROUNDING


@dataclass(frozen=True, slots=True)
class Hota:
    """Sums for each least overlap, which add up over sequences."""

    association: Floats
    """Over the matched boxes: the IoU in time of each one's true ID and its reported ID."""
    outcomes: Floats
    """Matches, misses and false boxes."""

    def __add__(self, other: "Hota") -> "Hota":
        return Hota(self.association + other.association, self.outcomes + other.outcomes)

    @property
    def score(self) -> float:
        return float(np.sqrt(self.association / np.maximum(self.outcomes, 1)).mean())


def hota(frames: Sequence[tuple[Indices, Indices, Floats]]) -> Hota:
    """Each frame has N true IDs, M reported ones, both numbered from 0, and their IoU (N, M)."""
    true_lengths, lengths = (
        np.bincount(np.concatenate([frame[side] for frame in frames])) for side in (0, 1)
    )
    both = true_lengths[:, None] + lengths
    shared = np.zeros(both.shape)
    for true_ids, ids, overlaps in frames:
        claimed = overlaps.sum(axis=0) + overlaps.sum(axis=1, keepdims=True) - overlaps
        shared[true_ids[:, None], ids] += overlaps / np.maximum(claimed, _ROUNDING)
    alignment = shared / (both - shared)

    cells, fits = [], []
    for true_ids, ids, overlaps in frames:
        rows, columns = best_pairs(alignment[true_ids[:, None], ids] * overlaps)
        cells.append(true_ids[rows] * len(lengths) + ids[columns])
        fits.append(overlaps[rows, columns])
    pairs, members = np.unique(np.concatenate(cells), return_inverse=True)
    close = np.concatenate(fits) >= _LEAST_OVERLAPS[:, None]
    matches = np.array([np.bincount(members[kept], minlength=len(pairs)) for kept in close])
    return Hota(
        (matches**2 / (both.ravel()[pairs] - matches)).sum(axis=1),
        true_lengths.sum() + lengths.sum() - matches.sum(axis=1),
    )

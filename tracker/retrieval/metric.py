"""How a photo, which has no camera mean to take off, is compared with a site's tracklets."""

import numpy as np

from tracker.boxes import Floats

_FLOOR = 0.5
"""The variance that is assumed in any case, summed over all directions."""
_CAMERA_WEIGHT = 0.1
_CROWD = 10  # identities, before which a camera's mean is mostly those few people
# A close match beats this score by half of what its rivals reach. More identities mean better
# rivals, so the bar rises with the crowd. It is set on Market-1501: see docs/search.md.
_LEAST_SCORE, _RIVAL_SHARE = 0.53, 0.5
_RIVALS = slice(2, 10)
_SURE_SCORE = 0.9  # for a regular visitor, whose rivals are their own earlier IDs


def whitening(
    vectors: Floats, weights: Floats, identities: np.ndarray, cameras: np.ndarray
) -> Floats:
    """A matrix that shrinks the directions that say nothing of who it is: those in which one
    identity's tracklets differ, and those that all in a camera share."""
    width, shares = vectors.shape[1], weights / max(weights.sum(), 1e-9)
    within = vectors - _means(vectors, weights, identities)
    shared, known = _means(vectors, weights, cameras), max(len(np.unique(identities)) - 1, 0)
    trust = _CAMERA_WEIGHT * (known / (known + _CROWD)) ** 2
    scatter = (within.T * shares) @ within + trust * (shared.T * shares) @ shared
    variances, directions = np.linalg.eigh(scatter)
    return (directions / np.sqrt(np.maximum(variances, 0) + _FLOOR / width)).astype(np.float32)


def close_from(scores: Floats, stranger_cosine: float) -> float:
    """The score from which a match is close, given each identity's score, best first."""
    padded = np.concatenate([scores, np.full(_RIVALS.stop, stranger_cosine)])
    rivals = float(np.maximum(padded[_RIVALS], 0).mean())
    return min(_LEAST_SCORE + _RIVAL_SHARE * rivals, _SURE_SCORE)


def _means(vectors: Floats, weights: Floats, keys: np.ndarray) -> Floats:
    """For each row, the weighted mean of the rows with its key."""
    distinct, groups = np.unique(keys, return_inverse=True)
    totals = np.zeros((len(distinct), vectors.shape[1]), np.float32)
    np.add.at(totals, groups, vectors * weights[:, None])
    return (totals / np.bincount(groups, weights)[:, None])[groups]

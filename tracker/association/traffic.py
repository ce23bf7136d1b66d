"""How likely a match is before anyone looks: learnt from which cameras have shared identities."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from tracker.association.pieces import Group
from tracker.boxes import Floats
from tracker.inference.metadata import Label

_PRESENT_SECONDS = 2.0  # less time in a camera does not count as a visit
# Until two cameras have shared identities, they are taken to share few.
_PRIOR_SHARE, _PRIOR_IDENTITIES = 0.05, 1.0
_SHARED_DISCOUNT = 0.8  # the first shared identity may be a false match
_LEAST_SHARE = 0.01  # or the first trip between two busy cameras could never be learnt
_RETURN_SHARES: dict[Label, float] = {"person": 1.0, "vehicle": 0.1}
"""To the same view. People linger, and traffic passes."""
_RECENT_SECONDS = 60.0

Census = Counter[tuple[int, int]]
"""For each pair of cameras, how many identities both saw; for one with itself, its own."""


def census_of(groups: Iterable[Group]) -> Census:
    census: Census = Counter()
    for group in groups:
        seconds: dict[int, float] = {}
        for piece in group:
            for camera, stay in piece.seconds_in.items():
                seconds[camera] = seconds.get(camera, 0.0) + stay
        cameras = [camera for camera, total in seconds.items() if total >= _PRESENT_SECONDS]
        census.update((first, second) for first in cameras for second in cameras)
    return census


def recency(seconds_away: Floats) -> Floats:
    """How likely a return is after this long, against one at once. The tail is long."""
    return 1 / (1 + np.maximum(seconds_away, 0) / _RECENT_SECONDS)


class Traffic:
    """The prior for some cameras. `crowds` has each camera's identities, weighted by `recency`."""

    def __init__(
        self, cameras: Sequence[int], census: Census, crowds: Floats, label: Label
    ) -> None:
        shared = np.array(
            [[census[first, second] for second in cameras] for first in cameras], float
        )
        fewer = np.minimum.outer(shared.diagonal(), shared.diagonal())
        share = (np.maximum(shared - _SHARED_DISCOUNT, 0) + _PRIOR_SHARE * _PRIOR_IDENTITIES) / (
            fewer + _PRIOR_IDENTITIES
        )
        share = np.maximum(share, _LEAST_SHARE)
        np.fill_diagonal(share, _RETURN_SHARES[label])
        crowds = crowds[list(cameras)]
        crowd = np.maximum(np.maximum.outer(crowds, crowds), 1)
        self._odds = share / crowd

    def log_odds(self, first: Floats, second: Floats, seconds_apart: Floats) -> Floats:
        """For N and M groups, given the seconds that each spent in each camera: (N, M)."""
        odds = (
            (first / first.sum(1, keepdims=True))
            @ self._odds
            @ (second / second.sum(1, keepdims=True)).T
        )
        return np.log(odds * recency(seconds_apart))

"""How likely a match is before anyone looks: learnt from which cameras have shared identities."""

from collections.abc import Sequence

import numpy as np

from tracker.association.pieces import Group
from tracker.boxes import Floats
from tracker.inference.metadata import Label

_PRESENT_SECONDS = 2.0  # less time in a camera does not count as a visit
# Until two cameras have shared identities, they are taken to share few.
_PRIOR_SHARE, _PRIOR_IDENTITIES = 0.05, 1.0
_SHARED_DISCOUNT = 0.8  # the first shared identity may be a false match
_LEAST_SHARE = 0.01  # or the first trip between two busy cameras could never be learnt
_UNLINKED = 0.15  # of those shares, for two cameras that may have nothing to do with each other
# That is for a site of up to this many cameras, and is spread thinner over a larger one.
# Where two cameras both have links, but none with each other, they thin out sooner.
_SMALL_SITE, _SMALL_LINKED_SITE = 80, 10
_RETURN_SHARES: dict[Label, float] = {"person": 1.0, "vehicle": 0.003}
"""To the same view. People linger, and traffic passes."""
_RECENT_SECONDS = 60.0
_ON_TIME_BONUS = 2.5
_MAX_LOG_ODDS = -0.5  # a match needs some evidence


def cameras_of(group: Group) -> list[int]:
    """Those that it has visited."""
    seconds: dict[int, float] = {}
    for piece in group:
        for camera, stay in piece.seconds_in.items():
            seconds[camera] = seconds.get(camera, 0.0) + stay
    return [camera for camera, total in seconds.items() if total >= _PRESENT_SECONDS]


def recency(seconds_away: Floats) -> Floats:
    """How likely a return is after this long, against one at once. The tail is long."""
    return 1 / (1 + np.maximum(seconds_away, 0) / _RECENT_SECONDS)


class Census:
    """For each pair of cameras, how many identities both saw; for one with itself, its own."""

    def __init__(self, cameras: int) -> None:
        self.counts = np.zeros((cameras, cameras), np.float32)

    def change(self, before: Sequence[int], after: Sequence[int]) -> None:
        """An identity that had visited some cameras has now visited others."""
        if before != after:
            for cameras, step in ((np.array(before, int), -1), (np.array(after, int), 1)):
                self.counts[cameras[:, None], cameras] += step


def first_shares(linked: np.ndarray) -> Floats:
    """From 0 to 1, how much of the usual prior each pair of cameras gets, given the links."""
    has_links = linked.sum(axis=1) > 0
    small = np.where(has_links[:, None] & has_links, _SMALL_LINKED_SITE, _SMALL_SITE)
    return np.where(linked, 1, _UNLINKED * np.minimum(small / len(linked), 1)).astype(np.float32)


class Traffic:
    """`crowds` has each camera's identities, weighted by `recency`."""

    def __init__(self, census: Census, first: Floats, crowds: Floats, label: Label) -> None:
        shared = census.counts
        fewer = np.minimum.outer(shared.diagonal(), shared.diagonal())
        prior = _PRIOR_SHARE * _PRIOR_IDENTITIES * first
        share = (np.maximum(shared - _SHARED_DISCOUNT, 0) + prior) / (fewer + _PRIOR_IDENTITIES)
        share = np.maximum(share, _LEAST_SHARE * first)
        np.fill_diagonal(share, _RETURN_SHARES[label])
        self.nearby = (share >= np.float32(_LEAST_SHARE)) | (first >= _UNLINKED)
        """For each pair of cameras, whether a trip between them is usual."""
        crowds = np.maximum(crowds, 1).astype(np.float32)
        self.odds = share / np.maximum.outer(crowds, crowds)
        """That someone in one camera is a given one who has just been in another."""


def prior_log_odds(odds: Floats, seconds_apart: Floats, on_time: Floats) -> Floats:
    """From `Traffic.odds`, the time between two visits, and whether a link allows for that time."""
    prior = np.log(odds * recency(seconds_apart)) + _ON_TIME_BONUS * on_time
    return np.minimum(prior, _MAX_LOG_ODDS)

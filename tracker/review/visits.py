"""Joins tracklets into visits: one identity's unbroken time in one camera's view."""

import numpy as np

from tracker.boxes import Floats
from tracker.events.presence import LEFT_SECONDS


def join_visits(tracklets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The visits, by identity and then start, and the index of each tracklet's visit.

    Both are `TRACKLET` records. A visit has the `id` of its first tracklet.
    """
    if not len(tracklets):
        return tracklets, np.zeros(0, int)
    places = tracklets["identity"] * (tracklets["camera"].max() + 1) + tracklets["camera"]
    order = np.lexsort((tracklets["start"], places))
    firsts, ends = _changes(places[order]), tracklets["end"][order]
    reached = ends[_latest_so_far(firsts, ends)]
    firsts[1:] |= tracklets["start"][order][1:] - reached[:-1] > LEFT_SECONDS
    visits = tracklets.take(order[firsts])
    visits["end"] = np.maximum.reduceat(ends, np.flatnonzero(firsts))
    in_time = np.lexsort((visits["start"], visits["identity"]))
    members = np.empty(len(tracklets), int)
    members[order] = in_time.argsort()[firsts.cumsum() - 1]
    return visits.take(in_time), members


def came_from(visits: np.ndarray) -> np.ndarray:
    """For each visit, that of its identity's earlier ones which ends last, or else -1."""
    if not len(visits):
        return np.zeros(0, int)
    firsts = _changes(visits["identity"])
    return np.where(firsts, -1, np.roll(_latest_so_far(firsts, visits["end"]), 1))


def _changes(keys: np.ndarray) -> np.ndarray:
    return np.concatenate([[True], keys[1:] != keys[:-1]])


def _latest_so_far(firsts: np.ndarray, ends: Floats) -> np.ndarray:
    """The index of the greatest end up to each, within runs that begin at `firsts`."""
    lifted = ends + firsts.cumsum() * (np.ptp(ends) + 1)  # each run above all before it
    records = lifted == np.maximum.accumulate(lifted)
    return np.maximum.accumulate(np.where(records, np.arange(len(ends)), 0))

"""Each object's box in every frame, from its sightings in a few: smoothed, bridged, predicted."""

import numpy as np

from tracker.boxes import Floats, Size, areas, clip, sides, to_centres, to_corners

ROW = np.dtype(
    [
        ("frame", "<i8"),
        ("seconds", "<f8"),
        ("identity", "<i8"),
        ("label", "u1"),
        ("box", "<f8", 4),
        ("score", "<f4"),
    ]
)
"""One reported box, in its own frame's pixels."""

MAX_GAP_SECONDS = 3.0
"""The longest time out of sight that is bridged."""
_NEIGHBOURS = np.arange(-6, 7)
_SMOOTHING_SECONDS = np.array([0.3, 0.3, 0.7, 0.5])  # centre x and y, width, height
_STIFFNESS = np.array([0.002, 0.002, 0.3, 0.1])
CONTEXT_SECONDS = MAX_GAP_SECONDS + 1.5
"""How far from a frame a sighting can still affect its boxes."""
_BACK_SECONDS = 0.1  # about half the time between two looks
_EDGE = 0.01
_MAX_EDGE_GAP_SECONDS = 1.0
_MAX_SIDES_A_SECOND = 4.0
_MIN_INSIDE = 0.6


def boxes_in_frames(
    frames: np.ndarray,
    sightings: np.ndarray,
    identities: np.ndarray,
    size: Size,
    ahead_seconds: float,
) -> np.ndarray:
    """`ROW` records by frame, then identity, for `FRAME` and `SIGHTING` records of one camera.

    `identities` gives each sighting's owner. A path is predicted for `ahead_seconds` past its last
    sighting.
    """
    if not len(frames) or not len(sightings):
        return np.empty(0, ROW)
    order = np.lexsort((sightings["tracklet"], sightings["seconds"], identities))
    # Where two tracklets of one identity share a moment, as with a doubled box, the older counts.
    repeated = (np.diff(identities[order]) == 0) & (np.diff(sightings["seconds"][order]) == 0)
    order = order[~np.append(False, repeated)]
    sightings, identities = sightings[order], identities[order]
    times = sightings["seconds"]
    joined = (np.diff(identities) == 0) & _bridged(sightings, size)
    has_next, has_previous = np.append(joined, False), np.append(False, joined)
    centres, velocities = _smooth(
        to_centres(sightings["box"].astype(float)), times, (~has_previous).cumsum()
    )

    # Each sighting owns the frames from its own up to the next one's.
    following = np.roll(times, -1)
    until = np.where(has_next, following - 1e-6, times + ahead_seconds)
    since = np.where(has_previous, times, times - _BACK_SECONDS)
    first = np.searchsorted(frames["seconds"], since - 1e-7)
    counts = np.maximum(np.searchsorted(frames["seconds"], until + 1e-7) - first, 0)
    owner = np.repeat(np.arange(len(times)), counts)
    shown = frames[first[owner] + np.arange(len(owner)) - (counts.cumsum() - counts)[owner]]

    elapsed = shown["seconds"] - times[owner]
    slopes = (np.roll(centres, -1, axis=0) - centres) / np.maximum(following - times, 1e-9)[:, None]
    between = has_next[owner] & (elapsed >= 0)
    speed = np.where(between[:, None], slopes[owner], velocities[owner])
    boxes = to_corners(centres[owner] + speed * elapsed[:, None])
    inside = clip(boxes, size)

    rows = np.empty(len(owner), ROW)
    rows["frame"], rows["seconds"] = shown["number"], shown["seconds"]
    rows["identity"], rows["label"] = identities[owner], sightings["label"][owner]
    rows["box"] = inside * np.tile(shown["size"] / size, 2)
    rows["score"] = sightings["score"][owner]
    visible = (sides(inside).min(axis=1) >= 1) & (
        between | (areas(inside) >= _MIN_INSIDE * areas(boxes))
    )
    rows = rows[visible]
    return rows[np.lexsort((rows["identity"], rows["frame"]))]


def _bridged(sightings: np.ndarray, size: Size) -> np.ndarray:
    """Whether one object would have stayed in the picture from each sighting to the next."""
    boxes, gaps = sightings["box"], np.diff(sightings["seconds"])
    at_edge = (boxes[:, 0] < _EDGE * size[0]) | (boxes[:, 2] > (1 - _EDGE) * size[0])
    longest = np.where(at_edge[:-1] & at_edge[1:], _MAX_EDGE_GAP_SECONDS, MAX_GAP_SECONDS)
    strides = np.linalg.norm(np.diff(to_centres(boxes)[:, :2], axis=0), axis=1) / np.sqrt(
        areas(boxes[1:])
    )
    same_tracklet = np.diff(sightings["tracklet"]) == 0
    return same_tracklet | ((gaps <= longest) & (strides <= 1 + _MAX_SIDES_A_SECOND * gaps))


def _smooth(centres: Floats, times: Floats, paths: np.ndarray) -> tuple[Floats, Floats]:
    """Value and slope of a straight line fitted around each sighting, within its own path."""
    wanted = np.arange(len(times))[:, None] + _NEIGHBOURS
    near = wanted.clip(0, len(times) - 1)
    usable = (near == wanted) & (paths[near] == paths[:, None])
    offsets = (times[near] - times[:, None])[:, :, None]
    weights = usable[:, :, None] * np.exp(-0.5 * (offsets / _SMOOTHING_SECONDS) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    middle, mean = (weights * offsets).sum(axis=1), (weights * centres[near]).sum(axis=1)
    spread = offsets - middle[:, None]
    slopes = (weights * spread * centres[near]).sum(axis=1) / (
        (weights * spread**2).sum(axis=1) + _STIFFNESS * _SMOOTHING_SECONDS**2
    )
    return mean - slopes * middle, slopes

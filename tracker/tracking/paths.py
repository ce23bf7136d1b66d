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
    ahead_seconds: float | Floats,
) -> np.ndarray:
    """`ROW` records by frame, then identity, for `FRAME` and `SIGHTING` records of one camera.

    `identities` gives each sighting's owner. A path is predicted for `ahead_seconds` past its last
    sighting, which may be given for each.
    """
    if not len(frames) or not len(sightings):
        return np.empty(0, ROW)
    order = np.lexsort((sightings["tracklet"], sightings["seconds"], identities))
    # Where two tracklets of one identity share a moment, as with a doubled box, the older counts.
    order = order[_firsts(identities[order], sightings["seconds"][order])]
    ahead = np.broadcast_to(ahead_seconds, len(sightings))[order]
    sightings, identities = sightings.take(order), identities[order]
    times, seen = sightings["seconds"], to_centres(sightings["box"].astype(float))
    links = np.zeros(len(times) + 1, bool)
    links[1:-1] = (identities[1:] == identities[:-1]) & _bridged(sightings, seen, size)
    has_previous, has_next = links[:-1], links[1:]

    # Each sighting owns the frames from its own up to the next one's.
    following = np.minimum(np.arange(1, len(times) + 1), len(times) - 1)
    until = np.where(has_next, times[following] - 1e-6, times + ahead)
    since = np.where(has_previous, times, times - _BACK_SECONDS)
    first = frames["seconds"].searchsorted(since - 1e-7)
    counts = np.maximum(frames["seconds"].searchsorted(until + 1e-7) - first, 0)
    owner = np.arange(len(times)).repeat(counts)
    shown = frames.take(first[owner] + np.arange(len(owner)) - (counts.cumsum() - counts)[owner])

    needed = counts > 0
    needed[following[needed]] = True
    centres, velocities = np.zeros((2, *seen.shape))
    centres[needed], velocities[needed] = _smooth(seen, times, (~has_previous).cumsum(), needed)
    elapsed = shown["seconds"] - times[owner]
    slopes = (centres[following] - centres) / np.maximum(times[following] - times, 1e-9)[:, None]
    between = has_next[owner] & (elapsed >= 0)
    speed = np.where(between[:, None], slopes[owner], velocities[owner])
    boxes = to_corners(centres[owner] + speed * elapsed[:, None])
    inside = clip(boxes, size)

    rows = np.empty(len(owner), ROW)
    rows["frame"], rows["seconds"] = shown["number"], shown["seconds"]
    rows["identity"], rows["label"] = identities[owner], sightings["label"][owner]
    rows["box"] = inside * (shown["size"] / size)[:, [0, 1, 0, 1]]
    rows["score"] = sightings["score"][owner]
    visible = (sides(inside).min(axis=1) >= 1) & (
        between | (areas(inside) >= _MIN_INSIDE * areas(boxes))
    )
    order = np.lexsort((np.abs(elapsed), rows["identity"], rows["frame"]))
    order = order[visible[order]]
    # Where one path of an identity is predicted into its next, the nearer sighting counts.
    return rows.take(order[_firsts(rows["frame"][order], rows["identity"][order])])


def _firsts(major: np.ndarray, minor: np.ndarray) -> np.ndarray:
    """Which of some sorted pairs differ from the one before."""
    differs = np.ones(len(major), bool)
    differs[1:] = (major[1:] != major[:-1]) | (minor[1:] != minor[:-1])
    return differs


def _bridged(sightings: np.ndarray, centres: Floats, size: Size) -> np.ndarray:
    """Whether one object would have stayed in the picture from each sighting to the next."""
    boxes, times, tracklets = sightings["box"], sightings["seconds"], sightings["tracklet"]
    gaps, steps = times[1:] - times[:-1], centres[1:] - centres[:-1]
    at_edge = (boxes[:, 0] < _EDGE * size[0]) | (boxes[:, 2] > (1 - _EDGE) * size[0])
    longest = np.where(at_edge[:-1] & at_edge[1:], _MAX_EDGE_GAP_SECONDS, MAX_GAP_SECONDS)
    strides = np.hypot(steps[:, 0], steps[:, 1]) / np.sqrt(centres[1:, 2] * centres[1:, 3])
    near = (gaps <= longest) & (strides <= 1 + _MAX_SIDES_A_SECOND * gaps)
    return near | (tracklets[1:] == tracklets[:-1])


def _smooth(
    centres: Floats, times: Floats, paths: np.ndarray, chosen: np.ndarray
) -> tuple[Floats, Floats]:
    """Value and slope of a straight line fitted around each chosen sighting, within its path."""
    wanted = _NEIGHBOURS[:, None] + np.flatnonzero(chosen)
    near = np.minimum(np.maximum(wanted, 0), len(times) - 1)
    usable = (near == wanted) & (paths[near] == paths[chosen])
    offsets, values = (times[near] - times[chosen])[:, :, None], centres[near]
    weights = usable[:, :, None] * np.exp(offsets**2 / (-2 * _SMOOTHING_SECONDS**2))
    weights /= weights.sum(axis=0)
    middle, mean = (weights * offsets).sum(axis=0), (weights * values).sum(axis=0)
    leverage = weights * (offsets - middle)
    slopes = (leverage * values).sum(axis=0) / (
        (leverage * offsets).sum(axis=0) + _STIFFNESS * _SMOOTHING_SECONDS**2
    )
    return mean - slopes * middle, slopes

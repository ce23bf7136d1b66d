"""What a camera tells the site: small picklable records, with no frames."""

from dataclasses import dataclass, field

import numpy as np

from tracker.boxes import Floats, Size

FRAME = np.dtype([("number", "<i8"), ("seconds", "<f8"), ("size", "<i4", 2)])
SIGHTING = np.dtype(
    [
        ("tracklet", "<i8"),
        ("label", "u1"),
        ("seconds", "<f8"),
        ("box", "<f4", 4),
        ("score", "<f4"),
        ("hidden", "<f4"),
    ]
)
"""One detected box. `label` indexes `LABELS`; `hidden` is the share of it behind other boxes."""


@dataclass(frozen=True, slots=True)
class View:
    """One embedded crop."""

    tracklet: int
    vector: Floats
    weight: float
    """Up to 1, for a crop that is whole, unoccluded and large."""
    jpeg: bytes | None
    """The crop, when it is its tracklet's best so far."""


@dataclass(frozen=True, slots=True)
class CameraUpdate:
    """The frames since the camera's last update, and what it saw in the newest if it looked."""

    camera: int
    seconds: float
    size: Size
    """Of the camera's first frame. Sightings stay in these pixels when the size changes."""
    frames: np.ndarray
    """`FRAME` records."""
    looked: bool = False
    sightings: np.ndarray = field(default_factory=lambda: np.empty(0, SIGHTING))
    """`SIGHTING` records. Tracklet numbers are unique within the site."""
    follows: tuple[tuple[int, int, float], ...] = ()
    """A new tracklet, an earlier one, and the log-odds by motion that they are one object."""
    views: tuple[View, ...] = ()
    ended: tuple[int, ...] = ()
    """Tracklets that will not be seen again."""

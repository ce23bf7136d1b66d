"""What a camera tells the site: small picklable records, with no frames."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tracker.boxes import Floats, Size
from tracker.sources.frame import Change, Clip

PUBLISH_LAG_SECONDS = 0.39
"""How much later video a published box may use. No frame waits longer for its update."""
JUST_AFTER_SECONDS = 1e-4
"""How long after a camera's last frame its last tracklets end."""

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


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Records of one type, end to end. `np.concatenate` is slow to compare their types."""
    return np.frombuffer(b"".join(part.tobytes() for part in parts), parts[0].dtype)


@dataclass(frozen=True, slots=True)
class Standing:
    """Where a camera left off in an earlier run."""

    frames: int = 0
    seconds: float = -math.inf
    size: Size | None = None
    last_tracklet: int = 0
    """Of the whole site."""
    clip: Clip | None = None
    sightings: np.ndarray = field(default_factory=lambda: np.empty(0, SIGHTING))
    """`SIGHTING` records of its last second or two, in time order."""


@dataclass(frozen=True, slots=True)
class View:
    """One embedded crop."""

    tracklet: int
    vector: Floats
    """Rounded to half precision, as it is stored, so that associating again gives the same."""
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
    """`SIGHTING` records. Like all that follows, in order of their site-wide tracklet numbers."""
    follows: tuple[tuple[int, int, float], ...] = ()
    """A new tracklet, an earlier one, and the log-odds by motion that they are one object."""
    views: tuple[View, ...] = ()
    ended: tuple[int, ...] = ()
    """Tracklets that will not be seen again."""
    clips: tuple[Clip, ...] = ()
    """The recordings that began among these frames."""
    change: Change | None = None
    work: Mapping[str, float] = field(default_factory=dict)
    """What the look took and passed over, for the metrics."""

    def sightings_of(self, label: int) -> np.ndarray:
        """For an index into `LABELS`. Most looks hold one class, and need no copy."""
        count = self.sightings["label"].tolist().count(label)
        if count in (0, len(self.sightings)):
            return self.sightings[:count]
        return self.sightings[self.sightings["label"] == label]

    def without(self, tracklets: Collection[int]) -> "CameraUpdate":
        return replace(
            self,
            sightings=self.sightings[~np.isin(self.sightings["tracklet"], list(tracklets))],
            views=tuple(view for view in self.views if view.tracklet not in tracklets),
        )

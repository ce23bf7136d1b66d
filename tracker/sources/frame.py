"""What every source yields, and what it tells about itself."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from tracker.boxes import Image, Size
from tracker.errors import InputError

MAX_SIDE_PIXELS = 16_384
MAX_PIXELS = 1 << 26  # twice 8K
ASSUMED_FPS = 25.0
_MAX_NOTES = 20


@dataclass(frozen=True, slots=True)
class Clip:
    """Where one of a camera's recordings lies in the run."""

    path: str
    start_seconds: float
    first_frame: int
    """The run's number for its first frame that is used."""
    skipped_frames: int = 0
    """The frames before that one, which an earlier recording covers."""


@dataclass(frozen=True, slots=True)
class Frame:
    number: int
    """From 1, counting frames that were lost to damage."""
    seconds: float
    """Capture time. It always increases."""
    size: Size
    """Of the upright frame, in the pixels that boxes are reported in."""
    image: Callable[[], Image | None]
    """Converts on demand: upright, with square pixels. None if it was not or cannot be decoded."""
    clip: Clip | None = None
    stale: bool = False
    """Whether a live source already has a newer one."""
    brightness: Callable[[], Image] | None = None
    """The decoder's own plane, where it has one: enough to see change, with no conversion."""


@dataclass(frozen=True, slots=True)
class Change:
    """A live source went down for a reason, or came up."""

    seconds: float
    failure: str | None


@dataclass(slots=True)
class Report:
    """What was skipped or assumed while reading."""

    lost_frames: int = 0
    """To damage."""
    dropped_frames: int = 0
    """Undecoded, to catch up with a live source."""
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if len(self.notes) < _MAX_NOTES:
            self.notes.append(text)
        elif len(self.notes) == _MAX_NOTES:
            self.notes.append("further notes are left out")

    def include(self, other: "Report", prefix: str) -> None:
        self.lost_frames += other.lost_frames
        for text in other.notes:
            self.note(prefix + text)


class Source(Protocol):
    """One recording. Its times start at 0."""

    fps: float
    """The nominal rate."""
    duration_seconds: float | None
    created: datetime | None
    report: Report

    def frames(self, looks_a_second: float = math.inf) -> Iterator[Frame]:
        """Frames between the looks may come without their image, if that is cheaper."""

    def close(self) -> None: ...


def check_size(size: Size, origin: object) -> None:
    width, height = size
    if max(size) > MAX_SIDE_PIXELS or width * height > MAX_PIXELS:
        raise InputError(
            f"{origin}: frames of {width}×{height} are past the limit of {MAX_SIDE_PIXELS} pixels "
            f"a side and {MAX_PIXELS // 10**6} million in all"
        )

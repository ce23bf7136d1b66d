"""What every source yields, and what it tells about itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from tracker.boxes import Image, Size
from tracker.errors import InputError

MAX_SIDE_PIXELS = 16_384
MAX_PIXELS = 1 << 26  # twice 8K
_MAX_NOTES = 20


@dataclass(frozen=True, slots=True)
class Frame:
    number: int
    """From 1, counting frames that were lost to damage."""
    seconds: float
    """Capture time since the source's first frame. It always increases."""
    size: Size
    """Of the upright frame, in the pixels that boxes are reported in."""
    image: Callable[[], Image | None]
    """Converts on demand: upright, with square pixels. None if it cannot be decoded."""


@dataclass(slots=True)
class Report:
    """What was skipped or assumed while reading."""

    lost_frames: int = 0
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if len(self.notes) < _MAX_NOTES:
            self.notes.append(text)
        elif len(self.notes) == _MAX_NOTES:
            self.notes.append("further notes are left out")


class Source(Protocol):
    fps: float
    """The nominal rate."""
    duration_seconds: float | None
    live: bool
    report: Report

    def frames(self) -> Iterator[Frame]: ...

    def close(self) -> None: ...


def check_size(size: Size, origin: object) -> None:
    width, height = size
    if max(size) > MAX_SIDE_PIXELS or width * height > MAX_PIXELS:
        raise InputError(
            f"{origin}: frames of {width}×{height} are past the limit of {MAX_SIDE_PIXELS} pixels "
            f"a side and {MAX_PIXELS // 10**6} million in all"
        )

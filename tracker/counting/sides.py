"""Which side of a line or of a zone's edge one object is on. Jitter does not change it."""

import math
from dataclasses import dataclass
from typing import Literal

from tracker.boxes import Floats
from tracker.counting.shapes import Spot, depth_in

Direction = Literal["in", "out"]
_LOOKS = 2
"""In a row, for a change of side: one bad box is not a step."""


@dataclass(frozen=True, slots=True)
class Step:
    """A change of side."""

    direction: Direction
    seconds: float


class LineSide:
    def __init__(self, start: Spot, end: Spot) -> None:
        self._start, self._length = start, math.dist(start, end)
        self._heading = (end[0] - start[0]) / self._length, (end[1] - start[1]) / self._length
        self._last: tuple[float, float, float] | None = None
        """Along the line, across it, and when."""
        self._inside = self._has_been_clear = False
        self._looks_beyond = 0
        self._cut_seconds: float | None = None
        """When the path last changed sides, unless it then went round an end."""

    def move(self, foot: Spot, margin: float, seconds: float) -> Step | None:
        """A crossing counts once the foot is `margin` pixels past the line."""
        (cos, sin), x, y = self._heading, foot[0] - self._start[0], foot[1] - self._start[1]
        along, across = x * cos + y * sin, y * cos - x * sin
        if self._last is None:
            self._inside = across > 0
        elif (self._last[1] > 0) != (across > 0):
            was_along, was_across, then = self._last
            share = was_across / (was_across - across)
            between_ends = 0 <= was_along + share * (along - was_along) <= self._length
            self._cut_seconds = then + share * (seconds - then) if between_ends else None
        self._last = along, across, seconds
        clear = abs(across) > margin
        beyond = clear and (across > 0) != self._inside
        self._has_been_clear |= clear and not beyond
        self._looks_beyond = self._looks_beyond + 1 if beyond else 0
        return self._change() if self._looks_beyond >= _LOOKS else None

    def leave(self) -> Step | None:
        """Whoever comes from afar and vanishes just past the line, as at a door, has crossed."""
        past = self._last and self._has_been_clear and (self._last[1] > 0) != self._inside
        return self._change() if past else None

    def _change(self) -> Step | None:
        self._inside, self._has_been_clear, self._looks_beyond = not self._inside, True, 0
        if self._cut_seconds is None:
            return None
        return Step("in" if self._inside else "out", self._cut_seconds)


class ZoneSide:
    def __init__(self, polygon: Floats) -> None:
        self._polygon = polygon
        self._inside = False
        self._looks_against: list[float] = []

    def move(self, foot: Spot, margin: float, seconds: float) -> Step | None:
        """It enters at the edge, and leaves once it is `margin` pixels outside."""
        depth = depth_in(self._polygon, foot)
        against = depth < -margin if self._inside else depth >= 0
        self._looks_against = [*self._looks_against, seconds] if against else []
        if len(self._looks_against) < _LOOKS:
            return None
        self._inside, since, self._looks_against = not self._inside, self._looks_against[0], []
        return Step("in" if self._inside else "out", since)

"""What is marked on a camera's picture: zones, counting lines, ignored regions, ground points."""

from functools import lru_cache
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tracker.boxes import Floats
from tracker.homography import fit_homography
from tracker.settings.fields import Name, PrintableName, Section

MAX_MARKS = 200
"""Of each kind on one camera, and of one polygon's corners."""
_MAX_COORDINATE = 1e9


def _two(values: Any) -> Any:
    if not isinstance(values, list | tuple) or len(values) != 2:
        raise ValueError("should be two numbers in brackets, as in [640, 360]")
    return values


def _encloses(corners: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    if len(corners) < 3 or np.linalg.matrix_rank(np.subtract(corners, corners[0])) < 2:
        raise ValueError("needs three or more corners that are not in a line")
    return corners


_Coordinate = Annotated[float, Field(ge=-_MAX_COORDINATE, le=_MAX_COORDINATE)]
_Side = Annotated[int, Field(ge=1, le=_MAX_COORDINATE)]
Point = Annotated[tuple[_Coordinate, _Coordinate], BeforeValidator(_two)]
FrameSize = Annotated[tuple[_Side, _Side], BeforeValidator(_two)]
Polygon = Annotated[tuple[Point, ...], Field(max_length=MAX_MARKS), AfterValidator(_encloses)]


class Region(Section):
    name: Name | None = None
    polygon: Polygon


class Area(Section):
    """A zone, in which stays are counted and timed."""

    name: PrintableName
    polygon: Polygon


class Line(Section):
    """`in` is towards the right hand of someone who walks along it from `from` to `to`."""

    name: PrintableName
    start: Point = Field(alias="from")
    end: Point = Field(alias="to")

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("to: should be another point than from")
        return self


class GroundPoint(Section):
    pixel: Point
    ground: Point
    """In metres."""


@lru_cache(maxsize=1024)
def homography_of(points: tuple[GroundPoint, ...]) -> Floats:
    pixels, metres = [each.pixel for each in points], [each.ground for each in points]
    return fit_homography(np.array(pixels), np.array(metres))


class Marks(Section):
    """A camera's keys whose coordinates are pixels of a frame of `frame_size`."""

    frame_size: FrameSize | None = None
    points: Annotated[tuple[GroundPoint, ...], Field(max_length=MAX_MARKS)] = ()
    zones: Annotated[tuple[Area, ...], Field(max_length=MAX_MARKS)] = ()
    lines: Annotated[tuple[Line, ...], Field(max_length=MAX_MARKS)] = ()
    ignore: Annotated[tuple[Region, ...], Field(max_length=MAX_MARKS)] = ()

    @model_validator(mode="after")
    def _drawable(self) -> Self:
        for place, pixels in self._pixels().items():
            if self.frame_size is None:
                raise ValueError(
                    f"frame_size: missing; give the width and height of the frame that {place} "
                    "was picked on, as in [1920, 1080]"
                )
            for pixel in pixels:
                if min(pixel) < 0 or np.greater(pixel, self.frame_size).any():
                    raise ValueError(
                        f"{place}: [{pixel[0]:g}, {pixel[1]:g}] is outside frame_size "
                        f"{list(self.frame_size)}"
                    )
        names = [each.name for each in self.zones] + [each.name for each in self.lines]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'zones and lines: the name "{repeated[0]}" is used twice')
        if self.points:
            try:
                homography_of(self.points)
            except ValueError as error:
                raise ValueError(f"points: {error}") from None
        return self

    def scale_to(self, size: tuple[int, int]) -> Floats:
        """What x and y are multiplied by, to become pixels of a frame of this size."""
        return np.divide(size, self.frame_size or size)

    def _pixels(self) -> dict[str, tuple[tuple[float, float], ...]]:
        return {
            **{f"points[{i}]": (each.pixel,) for i, each in enumerate(self.points)},
            **{f"zones[{i}]": each.polygon for i, each in enumerate(self.zones)},
            **{f"lines[{i}]": (each.start, each.end) for i, each in enumerate(self.lines)},
            **{f"ignore[{i}]": each.polygon for i, each in enumerate(self.ignore)},
        }

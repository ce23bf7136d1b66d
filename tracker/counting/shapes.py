"""Where a box stands, against the polygons that are drawn on its camera's picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from tracker.boxes import Floats, Size
from tracker.settings.places import Marks

Spot = tuple[float, float]
# A box that the picture cuts off stands on its very edge, which a drawn polygon just misses.
_EDGE = 0.01


def feet_of(boxes: Floats, size: Size) -> list[Spot]:
    """The middle of each box's lower edge."""
    feet = np.column_stack([boxes[:, ::2].mean(axis=1), boxes[:, 3]])
    return np.clip(feet, np.multiply(size, _EDGE), np.multiply(size, 1 - _EDGE)).tolist()


def scaled(points: Sequence[Spot], marks: Marks, size: Size) -> Floats:
    return (points * marks.scale_to(size)).astype(np.float32)


def depth_in(polygon: Floats, spot: Spot) -> float:
    """Pixels to the polygon's edge: positive inside it, and negative outside."""
    return cv2.pointPolygonTest(polygon, spot, measureDist=True)


def ignored(marks: Marks, boxes: Floats, size: Size) -> np.ndarray:
    """Which boxes, in a frame of this size, stand in one of the camera's ignored regions."""
    polygons = [scaled(region.polygon, marks, size) for region in marks.ignore]
    feet = feet_of(boxes, size)
    return np.array([any(depth_in(each, foot) >= 0 for each in polygons) for foot in feet], bool)

"""Box geometry. A box is x1, y1, x2, y2 in pixels; several are an (N, 4) array."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Image = NDArray[np.uint8]
"""Height × width × 3, BGR."""
Size = tuple[int, int]
"""Width and height in pixels."""


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


def sides(boxes: Floats) -> Floats:
    """Widths and heights, (..., 2)."""
    return boxes[..., 2:4] - boxes[..., :2]


def areas(boxes: Floats) -> Floats:
    return sides(boxes).prod(axis=-1)


def intersections(first: Floats, second: Floats) -> Floats:
    """The area that each of N boxes shares with each of M, (N, M)."""
    low = np.maximum(first[:, None, :2], second[None, :, :2])
    high = np.minimum(first[:, None, 2:4], second[None, :, 2:4])
    return np.maximum(high - low, 0).prod(axis=2)


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each of N boxes with each of M, (N, M)."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)


def to_centres(boxes: Floats) -> Floats:
    """Corners to centre x, centre y, width, height."""
    return np.concatenate([(boxes[..., :2] + boxes[..., 2:4]) / 2, sides(boxes)], axis=-1)


def to_corners(centres: Floats) -> Floats:
    """Centre x, centre y, width, height to corners."""
    middle, half = centres[..., :2], centres[..., 2:4] / 2
    return np.concatenate([middle - half, middle + half], axis=-1)


def rescale(boxes: Floats, origin: Size, target: Size) -> Floats:
    """The same boxes in a picture resized from `origin` to `target`."""
    x, y = target[0] / origin[0], target[1] / origin[1]
    return boxes * np.array([x, y, x, y])


def clip(boxes: Floats, size: Size) -> Floats:
    return np.minimum(np.maximum(boxes, 0), size * 2)


def crop(image: Image, box: Floats) -> Image:
    """A view of the pixels under a box that lies within the image."""
    left, top = np.floor(box[:2]).astype(int)
    right, bottom = np.ceil(box[2:4]).astype(int)
    return image[top:bottom, left:right]

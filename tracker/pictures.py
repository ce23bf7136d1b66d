"""Smaller copies of pictures."""

import cv2

from tracker.boxes import Image, Size, size_of

_JPEG_QUALITY = 80


def fitted(size: Size, room: Size) -> Size:
    """The largest size of this shape that fits."""
    scale = min(room[0] / size[0], room[1] / size[1])
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def shrunk_size(size: Size, room: Size) -> Size:
    """The same, but never larger than it was."""
    return min(size, fitted(size, room))


def shrunk(image: Image, room: Size) -> Image:
    return cv2.resize(image, shrunk_size(size_of(image), room), interpolation=cv2.INTER_AREA)  # type: ignore[return-value]


def to_jpeg(image: Image, room: Size) -> bytes:
    quality = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
    return cv2.imencode(".jpg", shrunk(image, room), quality)[1].tobytes()

"""Tells when a picture has not changed, so that the detector need not look at it again."""

import math

import cv2
import numpy as np

from tracker.boxes import Image

_CELLS = 192 * 108  # even someone far away covers one
_SAMPLES_A_SIDE = 2  # in a cell, to average out sensor noise
_CHANGE_LEVELS = 6
_REFRESH_SECONDS = 10.0  # bounds the harm of one wrong answer from the detector


class Stillness:
    """Compares with the last frame that was detected in, so that slow changes add up."""

    def __init__(self) -> None:
        self._reference: Image | None = None
        self._seconds = -math.inf

    def unchanged(self, pixels: Image, seconds: float) -> bool:
        """If not, these become the reference. They are a frame, or its brightness alone."""
        height, width = pixels.shape[:2]
        cell = max(math.sqrt(height * width / _CELLS), 1)
        size = np.ceil(np.array([width, height]) / cell).astype(int)
        samples = cv2.resize(pixels, size * _SAMPLES_A_SIDE, interpolation=cv2.INTER_NEAREST)
        cells = cv2.resize(samples, size, interpolation=cv2.INTER_AREA)
        if (
            seconds - self._seconds < _REFRESH_SECONDS
            and self._reference is not None
            and self._reference.shape == cells.shape
            and cv2.absdiff(cells, self._reference).max() < _CHANGE_LEVELS
        ):
            return True
        self._reference, self._seconds = cells, seconds  # type: ignore[assignment]
        return False

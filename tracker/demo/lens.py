"""A pinhole camera. The world is in metres, with z up and the ground at z = 0."""

from collections.abc import Sequence

import numpy as np

from tracker.boxes import Floats, Size

NEAREST_METRES = 0.5
"""Nothing closer to the lens than this is drawn."""


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


class Lens:
    """`degrees` is the horizontal field of view. It must not look straight down."""

    def __init__(
        self, position: Sequence[float], target: Sequence[float], degrees: float, size: Size
    ) -> None:
        self.position, self.size = np.array(position, float), size
        self.focal_pixels = size[0] / 2 / np.tan(np.radians(degrees) / 2)
        ahead = unit(np.array(target) - self.position)
        right = unit(np.cross(ahead, (0, 0, 1)))
        inner = np.diag([self.focal_pixels, self.focal_pixels, 1])
        inner[:2, 2] = np.array(size) / 2
        self._matrix = inner @ np.array([right, np.cross(ahead, right), ahead])

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """Points (..., 3) to pixels (..., 2) and depths (...)."""
        seen = (points - self.position) @ self._matrix.T
        return seen[..., :2] / np.maximum(seen[..., 2:], NEAREST_METRES), seen[..., 2]

    @property
    def homography(self) -> Floats:
        """From pixels to ground metres. The third value is positive below the horizon."""
        return np.linalg.inv(np.column_stack([self._matrix[:, :2], -self._matrix @ self.position]))

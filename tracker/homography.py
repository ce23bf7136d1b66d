"""The map from a camera's pixels to the ground, fitted to pairs of points."""

import cv2
import numpy as np

from tracker.boxes import Floats

_LEAST_SPREAD = 2e-3
"""Of the fit's weakest direction, against its strongest. Below this, points count as in a line."""


def project(homography: Floats, points: Floats) -> Floats:
    """(N, 2) in and out."""
    mapped = np.column_stack([points, np.ones(len(points))]) @ homography.T
    return mapped[:, :2] / mapped[:, 2:]


def fit_homography(pixels: Floats, metres: Floats) -> Floats:
    """By least squares on the ground, for (N, 2) points. Raises ValueError if they fix none."""
    if len(pixels) < 4:
        raise ValueError(f"needs four or more, not {len(pixels)}")
    if not (_fix_a_plane(pixels) and _fix_a_plane(metres)):
        raise ValueError("needs four with no three in a line; spread them over the ground")
    # OpenCV rounds to single precision, which map coordinates such as UTM do not survive.
    middle = metres.mean(axis=0)
    matrix, _ = cv2.findHomography(pixels, metres - middle)
    depths = np.zeros(1) if matrix is None else pixels @ matrix[2, :2] + matrix[2, 2]
    if not ((depths > 0).all() or (depths < 0).all()):
        raise ValueError("no flat ground fits them; check that each pixel has its own position")
    return np.array([[1, 0, middle[0]], [0, 1, middle[1]], [0, 0, 1]]) @ matrix


def _fix_a_plane(points: Floats) -> bool:
    """Whether the identity is the only homography that leaves these points where they are."""
    offsets = points - points.mean(axis=0)
    x, y = (offsets / max(float(offsets.std()), 1e-12)).T
    own, nothing = np.column_stack([x, y, np.ones_like(x)]), np.zeros((len(x), 3))
    equations = np.block([[own, nothing, -x[:, None] * own], [nothing, own, -y[:, None] * own]])
    strengths = np.linalg.svd(equations, compute_uv=False)
    return bool(strengths[7] > _LEAST_SPREAD * strengths[0])

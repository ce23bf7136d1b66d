"""The two kinds of solid that everything is built from, and how a lens sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tracker.boxes import Floats
from tracker.demo.lens import NEAREST_METRES, Lens, unit

Colour = tuple[float, float, float]
"""BGR, from 0 to 255."""
SUN = unit(np.array([-0.35, -0.45, 0.8]))
_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# A rounded form is a few outlines, each smaller, brighter and nearer the light than the last.
_TONES = ((1.0, 0.68), (0.8, 0.9), (0.45, 1.05))
_TOWARDS_LIGHT = np.array([-0.5, -0.6])


class Stroke(NamedTuple):
    """A convex polygon (N, 2) in pixels. Later strokes cover earlier ones."""

    outline: Floats
    colour: Sequence[float]


@dataclass(frozen=True, slots=True)
class Pose:
    """Where a solid stands. Its own x axis points along `heading`, in radians."""

    x: float = 0
    y: float = 0
    heading: float = 0
    travelled_metres: float = 0

    def turn(self, vectors: Floats) -> Floats:
        cos, sin = np.cos(self.heading), np.sin(self.heading)
        return vectors @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])

    def place(self, points: Floats) -> Floats:
        return self.turn(points) + np.array([self.x, self.y, 0])


class Face(NamedTuple):
    """Corners (N, 3), anticlockwise as seen from outside."""

    corners: Floats
    colour: ArrayLike

    def patch(self, across: Sequence[float], up: Sequence[float], colour: ArrayLike) -> "Face":
        """A rectangle on a four-cornered face, in shares of its sides from its first corner."""
        u, v = np.array(across)[[0, 1, 1, 0], None], np.array(up)[[0, 0, 1, 1], None]
        a, b, c, d = self.corners
        return Face((a + (b - a) * u) * (1 - v) + (d + (c - d) * u) * v, colour)


def walls(lower: Floats, upper: Floats, colour: ArrayLike) -> list[Face]:
    """The faces between two rings (N, 3), which run anticlockwise as seen from above."""
    corners = np.stack([lower, np.roll(lower, -1, 0), np.roll(upper, -1, 0), upper], axis=1)
    return [Face(each, colour) for each in corners]


class Mesh:
    """Flat faces, painted in the order given. Those that face away are left out."""

    def __init__(self, faces: Sequence[Face]) -> None:
        self._points = np.concatenate([face.corners for face in faces])
        self._ends = np.cumsum([len(face.corners) for face in faces])
        self._starts = np.append(0, self._ends[:-1])
        self._colours = np.array([face.colour for face in faces], float)
        a, b, c, d = (self._points[self._starts + corner] for corner in range(4))
        self._normals = unit(np.cross(c - a, d - b))

    def strokes(self, lens: Lens, pose: Pose) -> list[Stroke]:
        points, normals = pose.place(self._points), pose.turn(self._normals)
        pixels, depths = lens.project(points)
        sight = unit(lens.position - points[self._starts])
        facing = (sight * normals).sum(axis=1)
        shown = (facing > 0) & (np.minimum.reduceat(depths, self._starts) > NEAREST_METRES)
        light = 0.62 + 0.18 * normals[:, 2] + 0.3 * np.maximum(normals @ SUN, 0)
        glint = 35 * np.maximum((unit(sight + SUN) * normals).sum(axis=1), 0) ** 8
        colours = (self._colours * light[:, None] + glint[:, None]).tolist()
        return [
            Stroke(pixels[self._starts[face] : self._ends[face]], colours[face])
            for face in np.flatnonzero(shown)
        ]


class Blob(NamedTuple):
    """The hull of a few spheres, each x, y, z and radius: a limb, a head, a tree's crown."""

    spheres: Sequence[Sequence[float]]
    colour: Colour


def blob_strokes(blobs: Sequence[Blob], lens: Lens, pose: Pose) -> list[Stroke]:
    """The farthest first."""
    spheres = np.array([sphere for blob in blobs for sphere in blob.spheres])
    centres, depths = lens.project(pose.place(spheres[:, :3]))
    if depths.min() < NEAREST_METRES:
        return []
    radii = (spheres[:, 3] * lens.focal_pixels / depths)[:, None, None]
    rims = [
        (centres[:, None] + radii * (CIRCLE * size + _TOWARDS_LIGHT * (1 - size))).astype("f4")
        for size, _ in _TONES
    ]
    counts = np.array([len(blob.spheres) for blob in blobs])
    starts = counts.cumsum() - counts
    return [
        Stroke(
            cv2.convexHull(rim[starts[n] : starts[n] + counts[n]].reshape(-1, 2))[:, 0],
            [value * light for value in blobs[n].colour],
        )
        for n in np.argsort(-np.add.reduceat(depths, starts) / counts)
        for rim, (_, light) in zip(rims, _TONES, strict=True)
    ]


def any_colour(rng: np.random.Generator, plain: float) -> Colour:
    """`plain` is the chance of a near grey, from black to white."""
    saturation = rng.uniform(0, 0.15) if rng.random() < plain else rng.uniform(0.3, 0.9)
    hsv = np.array([[[rng.uniform(0, 360), saturation, rng.uniform(30, 240)]]], np.float32)
    blue, green, red = cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0].tolist()
    return blue, green, red

"""A car or a van."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from tracker.boxes import Floats
from tracker.demo.lens import Lens
from tracker.demo.solids import CIRCLE, Colour, Face, Mesh, Pose, Stroke, any_colour, walls
from tracker.inference.metadata import Label

GLASS, RUBBER, PLATE = (62, 52, 44), (24, 24, 24), (235, 240, 240)
HEAD_LAMP, TAIL_LAMP = (250, 245, 235), (30, 25, 190)
WHEEL_METRES = 0.33
# The places of a ring's eight faces.
FRONT, LEFT, REAR, RIGHT = 0, 2, 4, 6


class Build(NamedTuple):
    """Metres, and then the cabin's rear and front as shares of the length from the tail."""

    length: float
    width: float
    waist: float
    height: float
    cabin: tuple[float, float]
    roof: tuple[float, float]
    windows: int


SALOON = Build(4.6, 1.8, 0.95, 1.43, (0.14, 0.74), (0.29, 0.57), 2)
HATCHBACK = Build(3.9, 1.72, 0.95, 1.48, (0.02, 0.76), (0.13, 0.56), 2)
ESTATE = Build(4.6, 1.88, 1.1, 1.7, (0.02, 0.73), (0.09, 0.58), 3)
VAN = Build(5.0, 1.95, 1.2, 2.0, (0.01, 0.84), (0.03, 0.71), 4)
BUILDS = (SALOON, HATCHBACK, ESTATE, VAN)


@dataclass(frozen=True)
class Car:
    label: ClassVar[Label] = "vehicle"

    paint: Colour
    build: Build
    roof_paint: Colour | None = None
    hubs: float = 190
    """Their grey."""
    sunroof: bool = False

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        build = BUILDS[rng.integers(len(BUILDS))]
        length, width, waist, height = np.array(build[:4]) * rng.uniform(0.95, 1.05, 4)
        return cls(
            paint=any_colour(rng, 0.4),
            build=build._replace(length=length, width=width, waist=waist, height=height),
            roof_paint=any_colour(rng, 1) if rng.random() < 0.15 else None,
            hubs=rng.uniform(60, 220),
            sunroof=rng.random() < 0.25,
        )

    @property
    def footprint(self) -> tuple[float, float]:
        return self.build.length * 1.15, self.build.width * 1.3

    def strokes(self, lens: Lens, pose: Pose) -> list[Stroke]:
        return self._mesh.strokes(lens, pose)

    @cached_property
    def _mesh(self) -> Mesh:
        """In an order that is right from anywhere above the bonnet."""
        tyres, wheels = self._wheels()
        return Mesh([*tyres, *self._body(), *wheels, *self._cabin()])

    def _ring(self, ends: tuple[float, float], width: float, z: float, dip: float = 0) -> Floats:
        """A rectangle with cut corners. `width` is a share, and `dip` lowers the front."""
        rear, front = (np.array(ends) - 0.5) * self.build.length
        half = width * self.build.width / 2
        cut = 0.22 * half
        left = [(front, half - cut), (front - cut, half), (rear + cut, half), (rear, half - cut)]
        points = np.roll([*left, *((x, -y) for x, y in reversed(left))], 1, axis=0)
        return np.column_stack([points, z - dip * (points[:, 0] - rear) / (front - rear)])

    def _body(self) -> list[Face]:
        waist, paint = self.build.waist, np.array(self.paint)
        sill, bumper = self._ring((0.015, 0.985), 0.96, 0.22), self._ring((0, 1), 1, 0.52)
        shoulder = self._ring((0.005, 0.99), 0.99, waist - 0.06, 0.1)
        deck = self._ring((0.02, 0.95), 0.9, waist + 0.02, 0.08)
        low, high = walls(sill, bumper, paint * 0.85), walls(bumper, shoulder, paint)
        faces = [*low, *high, *walls(shoulder, deck, paint), Face(deck, paint)]
        faces += [face.patch((0, 1), (0, 0.25), RUBBER) for face in low]
        for end, lamp in ((FRONT, HEAD_LAMP), (REAR, TAIL_LAMP)):
            faces += [high[end].patch(at, (0.45, 0.95), lamp) for at in ((0, 0.2), (0.8, 1))]
            faces += [high[end + step].patch((0, 1), (0.5, 0.95), lamp) for step in (-1, 1)]
        faces += [
            high[FRONT].patch((0.25, 0.75), (0.25, 0.85), RUBBER),
            low[FRONT].patch((0.1, 0.9), (0.25, 0.65), RUBBER),
            low[FRONT].patch((0.33, 0.67), (0.55, 0.95), PLATE),
            high[REAR].patch((0.33, 0.67), (0.15, 0.5), PLATE),
        ]
        for side in (high[LEFT], high[RIGHT]):
            for door in (0.27, 0.5, 0.73):
                faces.append(side.patch((door, door + 0.004), (0, 1), paint * 0.5))
        return faces

    def _cabin(self) -> list[Face]:
        build, paint = self.build, self.roof_paint or self.paint
        eaves = self._ring(build.roof, 0.72, build.height - 0.05)
        crown = self._ring((build.roof[0] + 0.03, build.roof[1] - 0.04), 0.6, build.height)
        sides = walls(self._ring(build.cabin, 0.9, build.waist, 0.05), eaves, self.paint)
        faces = [*sides, *walls(eaves, crown, paint), Face(crown, paint)]
        faces.append(sides[FRONT].patch((-0.04, 1.04), (0.06, 0.95), GLASS))
        faces.append(sides[REAR].patch((0.02, 0.98), (0.2, 0.92), GLASS))
        for start in np.arange(build.windows) / build.windows:
            across = (start + 0.015, start + 1 / build.windows - 0.015)
            faces += [sides[side].patch(across, (0.1, 0.92), GLASS) for side in (LEFT, RIGHT)]
        if self.sunroof:
            faces.append(Face(crown[[0, 1, 4, 5]], paint).patch((0.05, 0.95), (0.1, 0.5), GLASS))
        return faces

    def _wheels(self) -> tuple[list[Face], list[Face]]:
        """The treads, which the body hides, and the outer sides, which lie on it."""

        def disc(x: float, y: float, radius: float) -> Floats:
            along, up = (CIRCLE * radius).T
            return np.column_stack([x - along * np.sign(y), np.full(len(up), y), WHEEL_METRES + up])

        treads, sides = [], []
        for x in (-0.3 * self.build.length, 0.31 * self.build.length):
            for y in (-self.build.width / 2, self.build.width / 2):
                outer = disc(x, y, WHEEL_METRES)
                treads += walls(disc(x, 0.75 * y, WHEEL_METRES), outer, RUBBER)
                sides += [
                    Face(outer, RUBBER),
                    Face(disc(x, y, 0.2), (self.hubs,) * 3),
                    Face(disc(x, y, 0.06), RUBBER),
                ]
        return treads, sides

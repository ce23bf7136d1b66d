"""A walking person."""

from dataclasses import dataclass
from math import cos, pi, sin
from typing import ClassVar, Self

import numpy as np

from tracker.demo.lens import Lens
from tracker.demo.solids import Blob, Colour, Pose, Stroke, any_colour, blob_strokes
from tracker.inference.metadata import Label

STRIDE_METRES = 1.45
"""Two steps."""
_DRAWN_HEIGHT = 1.75
_Sphere = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Person:
    label: ClassVar[Label] = "person"
    footprint: ClassVar[tuple[float, float]] = (0.6, 0.5)

    top: Colour
    trousers: Colour
    skin: Colour = (135, 160, 205)
    hair: Colour = (30, 35, 45)
    shoes: Colour = (35, 35, 35)
    backpack: Colour | None = None
    height_metres: float = 1.75
    girth: float = 1.0
    short_sleeves: bool = False
    shorts: bool = False
    long_hair: bool = False

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        skin, hair = rng.uniform(0.4, 1.1), rng.uniform(0.15, 1) ** 2
        return cls(
            top=any_colour(rng, 0.3),
            trousers=any_colour(rng, 0.6),
            skin=(140 * skin, 165 * skin, 210 * skin),
            hair=(15 + 70 * hair, 15 + 120 * hair, 20 + 150 * hair),
            shoes=any_colour(rng, 0.8),
            backpack=any_colour(rng, 0.4) if rng.random() < 0.3 else None,
            height_metres=rng.uniform(1.55, 1.92),
            girth=rng.uniform(0.9, 1.25),
            short_sleeves=rng.random() < 0.4,
            shorts=rng.random() < 0.2,
            long_hair=rng.random() < 0.35,
        )

    def strokes(self, lens: Lens, pose: Pose) -> list[Stroke]:
        phase = 2 * pi * pose.travelled_metres / STRIDE_METRES
        blobs = [*self._trunk(), *self._limbs(1, phase), *self._limbs(-1, phase + pi)]
        tall = self.height_metres / _DRAWN_HEIGHT
        wide = tall * self.girth
        fitted = [
            Blob([(x * tall, y * wide, z * tall, r * wide) for x, y, z, r in spheres], colour)
            for spheres, colour in blobs
        ]
        return blob_strokes(fitted, lens, pose)

    def _trunk(self) -> list[Blob]:
        def pair(x: float, y: float, z: float, radius: float) -> list[_Sphere]:
            return [(x, y, z, radius), (x, -y, z, radius)]

        hair = [(-0.015, 0, 1.665, 0.092), (-0.06, 0, 1.45 if self.long_hair else 1.62, 0.07)]
        blobs = [
            Blob(pair(0, 0.07, 0.92, 0.105), self.trousers),
            Blob(pair(0, 0.06, 1.02, 0.11) + pair(0.01, 0.09, 1.37, 0.11), self.top),
            Blob([(0, 0, 1.48, 0.045), (0.01, 0, 1.56, 0.045)], self.skin),
            Blob([(0.035, 0, 1.645, 0.078), (0.05, 0, 1.58, 0.058)], self.skin),
            Blob(hair, self.hair),
        ]
        if self.backpack:
            pack = pair(-0.18, 0.06, 1.08, 0.09) + pair(-0.16, 0.05, 1.34, 0.08)
            blobs.append(Blob(pack, self.backpack))
        return blobs

    def _limbs(self, side: int, phase: float) -> list[Blob]:
        """One leg, and the arm above it, which swings the other way."""

        def below(joint: _Sphere, length: float, angle: float, radius: float) -> _Sphere:
            x, y, z, _ = joint
            return x + length * sin(angle), y + 0.012 * side, z - length * cos(angle), radius

        swing = 0.38 * sin(phase)
        hip, shoulder = (0, 0.085 * side, 0.9, 0.088), (0, 0.195 * side, 1.4, 0.056)
        knee = below(hip, 0.43, swing + 0.08, 0.063)
        ankle = below(knee, 0.42, swing - 0.75 * max(cos(phase + 0.6), 0) ** 2, 0.046)
        elbow = below(shoulder, 0.29, -0.8 * swing, 0.046)
        wrist = below(elbow, 0.24, 0.3 - swing, 0.036)
        return [
            Blob([hip, knee], self.trousers),
            Blob([knee, ankle], self.skin if self.shorts else self.trousers),
            Blob([below(ankle, 0.02, 0, 0.047), below(ankle, 0.15, 1.35, 0.036)], self.shoes),
            Blob([shoulder, elbow], self.top),
            Blob([elbow, wrist], self.skin if self.short_sleeves else self.top),
            Blob([below(wrist, 0.06, 0.3 - swing, 0.04)], self.skin),
        ]

"""Turns strokes into pixels, and a cast of people and cars into a picture with their boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.boxes import Floats, Image, Size, areas, clip, crop, size_of
from tracker.demo.cars import Car
from tracker.demo.lens import NEAREST_METRES, Lens
from tracker.demo.people import Person
from tracker.demo.solids import CIRCLE, Pose, Stroke

Figure = Person | Car
_FINE = 2
"""Strokes are filled at this many times the size, and then averaged."""
_SHIFT = 3
_SHADOW = (0, 0, 0, 70)


@dataclass(frozen=True, slots=True)
class Sprite:
    box: Floats
    """The outline's extent, clipped to the picture."""
    in_view: float
    """The share of the whole extent that `box` is."""
    pixels: Image
    """BGRA with the colours multiplied by alpha, for the pixels under `box`."""

    def paste(self, picture: Image) -> None:
        under = crop(picture, self.box)
        clear = cv2.cvtColor(255 - self.pixels[..., 3], cv2.COLOR_GRAY2BGR)
        colours = cv2.cvtColor(self.pixels, cv2.COLOR_BGRA2BGR)
        under[:] = cv2.add(cv2.multiply(under, clear, scale=1 / 255), colours)


@dataclass(frozen=True, slots=True)
class Sighting:
    number: int
    """The figure's place in the cast."""
    box: Floats
    in_view: float
    unhidden: float
    """The share of its pixels in the picture that no nearer figure covers."""


def sprite_of(strokes: Sequence[Stroke], size: Size) -> Sprite | None:
    """None if nothing of it is in a picture of that size. A colour's fourth value is its alpha."""
    if not strokes:
        return None
    points = np.concatenate([stroke.outline for stroke in strokes])
    extent = np.concatenate([points.min(axis=0), points.max(axis=0)])
    box = clip(extent, size)
    if (box[2:] - box[:2]).min() < 1:
        return None
    corner = np.floor(box[:2])
    width, height = (np.ceil(box[2:]) - corner).astype(int).tolist()
    canvas = np.zeros((height * _FINE, width * _FINE, 4), np.uint8)
    fixed = (((points - corner) * _FINE - 0.5) * 2**_SHIFT).astype(np.int32)
    start = 0
    for outline, colour in strokes:
        end = start + len(outline)
        cv2.fillConvexPoly(canvas, fixed[start:end], (*colour, 255)[:4], cv2.LINE_8, _SHIFT)
        start = end
    pixels = np.asarray(cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
    return Sprite(box, float(areas(box) / areas(extent)), pixels)


def paint(picture: Image, lens: Lens, cast: Sequence[tuple[Figure, Pose]]) -> list[Sighting]:
    """Draw the figures and their shadows on the picture, in place."""
    sprites, depths = {}, {}
    for number, (figure, pose) in enumerate(cast):
        ground = np.column_stack([CIRCLE * figure.footprint / 2, np.zeros(len(CIRCLE))])
        outline, rim_depths = lens.project(pose.place(ground))
        if rim_depths.min() < NEAREST_METRES or _far_outside(outline, lens.size):
            continue
        if shadow := sprite_of([Stroke(outline, _SHADOW)], lens.size):
            shadow.paste(picture)
        if sprite := sprite_of(figure.strokes(lens, pose), lens.size):
            sprites[number], depths[number] = sprite, rim_depths.mean()
    owners = np.zeros(size_of(picture)[::-1], np.uint8)
    for number in sorted(sprites, key=lambda number: -depths[number]):
        sprite = sprites[number]
        sprite.paste(picture)
        crop(owners, sprite.box)[sprite.pixels[..., 3] > 0] = number + 1
    sightings = []
    for number, sprite in sprites.items():
        shown = crop(owners, sprite.box)[sprite.pixels[..., 3] > 0] == number + 1
        sightings.append(
            Sighting(number, sprite.box, sprite.in_view, shown.sum() / max(shown.size, 1))
        )
    return sightings


def _far_outside(outline: Floats, size: Size) -> bool:
    """Whether a figure with this shadow is certainly out of the picture. It saves posing it."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    reach = 5 * (high - low).max()
    return bool((high < -reach).any() or (low > reach + np.array(size)).any())

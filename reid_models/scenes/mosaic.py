"""The light detector's training pictures: squares tiled with views of scenes, at any scale.

Scenes rarely come with identities, so two kinds are made here: pasted cut-outs, and the objects of
a scene that appears twice in one batch, framed and lit differently.
"""

import math
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from reid_models.crops.augment import Share
from reid_models.method import Batch
from reid_models.recipe import Section
from reid_models.scenes.cutouts import paste, read_figure
from reid_models.scenes.images import resized
from reid_models.scenes.layouts import TrainingScenes
from reid_models.scenes.lighting import Lighting, relit
from reid_models.scenes.scene import UNLABELLED, UNUSABLE, Integers, Objects, Scene
from reid_models.scenes.tensors import GREY, as_batch
from tracker.boxes import Floats, Image, Size, areas, clip, sides, size_of, to_centres, to_corners
from tracker.errors import InputError

MAX_ENLARGEMENT = 2.0
MAX_WINDOW = 1.25
"""Times the scene's sides. Some room around it lets a subject who fills the scene appear whole."""
MAX_STRETCH = 1.2
"""Frames are stretched a little to fit the network, and some cameras' pixels are not square."""
# The least that must be left of a box in its tile: a share of its area, and its sides in pixels.
VISIBLE_TO_DETECT, VISIBLE_TO_RECOGNISE = 0.3, 0.7
SIDES_TO_DETECT, SIDES_TO_RECOGNISE = (4, 10), (12, 32)
MOST_PASTED = 3
CLOSE_UP_SCALE = 1.5


class MosaicSettings(Section):
    batch_size: PositiveInt = 16
    side: int = Field(default=256, ge=64, multiple_of=32)
    object_pixels: tuple[PositiveFloat, PositiveFloat] = (24, 280)
    """Each tile is scaled so that one of its objects has a longer side in this range."""
    split: Share = 0.7
    """The chance that a picture is split, across and down each: half of them get four tiles."""
    empty: Share = 0.08
    """The share of tiles set aside for scenes with nobody in them."""
    anywhere: Share = 0.1
    """The share of tiles cut from anywhere in their scene, not around an object."""
    second_views: float = Field(default=0.25, ge=0, le=0.5)
    """The share of tiles that show an earlier tile's scene again."""
    pasted: Share = 0.25
    """The share of tiles that get cut-outs, if the data has any."""
    close_up_every: NonNegativeInt = 4
    """One batch in this many has fewer and larger pictures, of nearer objects. 0 for none."""
    close_ups_after: NonNegativeInt = 2
    """Epochs. Small pictures hold more objects for their cost, so they come first."""
    held_back: float = Field(default=0.025, ge=0, le=0.5)
    """The share of scenes that are never drawn, and serve to calibrate the scores."""
    lighting: Lighting = Lighting()
    weights: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """By a set's name. A set is drawn in proportion to this times the root of its size."""

    @model_validator(mode="after")
    def _sizes_ascend(self) -> Self:
        if self.object_pixels[0] > self.object_pixels[1]:
            raise ValueError("object_pixels: give the smaller size first")
        return self

    def closer(self) -> Self:
        """For close-ups, with about as many pixels a batch."""
        smallest, largest = self.object_pixels
        changes = {
            "side": round(self.side * CLOSE_UP_SCALE / 32) * 32,
            "batch_size": max(round(self.batch_size / CLOSE_UP_SCALE**2), 1),
            "object_pixels": (math.sqrt(smallest * largest), largest * CLOSE_UP_SCALE),
            "split": self.split / 2,
        }
        return self.model_copy(update=changes)


@dataclass(frozen=True, slots=True)
class _Shot:
    """What a tile shows: a scene, and the box in it that sets the scale and the framing."""

    image: Image
    objects: Objects
    subject: Floats | None


def held_back(data: TrainingScenes, settings: MosaicSettings) -> Integers:
    """Evenly spread indices into the scenes. Frames of tracks are too like their neighbours."""
    stills = np.flatnonzero([(scene.objects.identities < 0).all() for scene in data.scenes])
    count = int(len(stills) * settings.held_back)
    return stills[np.linspace(0, len(stills), count, endpoint=False).astype(int)]


def scene_chances(data: TrainingScenes, settings: MosaicSettings) -> Floats:
    """Each scene's chance of filling a tile."""
    names = [each.name for each in data.sets]
    if unknown := set(settings.weights) - set(names):
        raise InputError(f'data.weights: no set is named "{min(unknown)}": {", ".join(names)}')
    counts = np.array([len(each.scenes) for each in data.sets])
    weights = np.array([settings.weights.get(name, 1.0) for name in names])
    if not weights.any():
        raise InputError("data.weights: at least one set needs a weight above 0")
    chances = np.repeat(weights / np.sqrt(counts), counts)
    chances[held_back(data, settings)] = 0
    empty = chances * [not len(scene.objects.sure) for scene in data.scenes]
    if empty.any():
        chances = chances / chances.sum() * (1 - settings.empty)
        chances += empty / empty.sum() * settings.empty
    return chances / chances.sum()


class Mosaics:
    def __init__(self, data: TrainingScenes, settings: MosaicSettings, epoch: int = 0) -> None:
        self.settings = settings
        self._close_up_every = settings.close_up_every if epoch >= settings.close_ups_after else 0
        self._cutouts = data.cutouts
        self._identities = data.identities
        self._scenes = data.scenes
        self._chances = scene_chances(data, settings)

    def __len__(self) -> int:
        """The batches in an epoch: one picture for each scene."""
        return -(-len(self._scenes) // self.settings.batch_size)

    def load(self, index: int, rng: np.random.Generator) -> Batch:
        mosaics = self
        if self._close_up_every and index % self._close_up_every == 0:
            mosaics = copy(self)
            mosaics.settings = self.settings.closer()
        return as_batch(mosaics.draw(rng))

    def draw(self, rng: np.random.Generator) -> list[tuple[Image, Objects]]:
        """One batch. Identities past the data's own name two views of one object."""
        side = self.settings.side
        layouts = [self._tiles(rng) for _ in range(self.settings.batch_size)]
        shots = iter(self._shots(sum(map(len, layouts)), rng))
        samples = []
        for tiles in layouts:
            picture, objects = np.empty((side, side, 3), np.uint8), Objects.of()
            for x, y, width, height in tiles:
                tile, shown = self._tile(next(shots), (width, height), rng)
                picture[y : y + height, x : x + width] = tile
                objects += shown.moved(1, (x, y))
            samples.append((picture, objects))
        # An object that is left in only one of its two views is just someone unlabelled.
        numbers, counts = np.unique(
            np.concatenate([objects.identities for _, objects in samples]), return_counts=True
        )
        alone = numbers[(numbers >= self._identities) & (counts == 1)]
        for _, objects in samples:
            objects.identities[np.isin(objects.identities, alone)] = UNLABELLED
        return samples

    def _tiles(self, rng: np.random.Generator) -> list[tuple[int, int, int, int]]:
        side = self.settings.side

        def spans() -> list[tuple[int, int]]:
            cut = round(side * rng.uniform(0.3, 0.7))
            split = rng.random() < self.settings.split
            return [(0, cut), (cut, side - cut)] if split else [(0, side)]

        return [(x, y, width, height) for x, width in spans() for y, height in spans()]

    def _shots(self, count: int, rng: np.random.Generator) -> list[_Shot]:
        repeats = round(count * self.settings.second_views)
        shots: list[_Shot] = []
        free = self._identities
        for number in rng.choice(len(self._scenes), count, p=self._chances):
            if len(shots) == count:
                break
            shot = self._shot(self._scenes[number], rng)
            old = shot.objects.identities
            unnamed = (old == UNLABELLED) & ~shot.objects.doubtful
            if repeats and shot.subject is not None and unnamed.any() and len(shots) + 2 <= count:
                new = np.where(unnamed, free + np.arange(len(old)), old)
                shot = replace(shot, objects=replace(shot.objects, identities=new))
                free, repeats = free + len(old), repeats - 1
                shots.append(shot)
            shots.append(shot)
        return [shots[number] for number in rng.permutation(count)]

    def _shot(self, scene: Scene, rng: np.random.Generator) -> _Shot:
        sure, subject = scene.objects.sure, None
        if len(sure) and rng.random() >= self.settings.anywhere:
            # The class first, or the few people in traffic would never be looked at.
            boxes = sure.boxes[sure.labels == rng.choice(np.unique(sure.labels))]
            lengths = sides(boxes).max(axis=1).astype(float)  # small ones enlarge to a blur
            subject = rng.choice(boxes, p=lengths / lengths.sum())
        return _Shot(scene.read(), scene.objects, subject)

    def _tile(self, shot: _Shot, size: Size, rng: np.random.Generator) -> tuple[Image, Objects]:
        tile, objects = self._view(shot, size, rng)
        if self._cutouts and rng.random() < self.settings.pasted:
            for _ in range(rng.integers(1, MOST_PASTED + 1)):
                objects = self._paste_one(tile, objects, rng)
        return relit(tile, self.settings.lighting, rng), within(objects, size)

    def _view(self, shot: _Shot, size: Size, rng: np.random.Generator) -> tuple[Image, Objects]:
        """A window on the scene, mirrored half of the time."""
        tile, frame = np.array(size), np.array(size_of(shot.image))
        if shot.subject is None:
            scale, centre = _log_uniform(0.3, 1.5, rng), frame * rng.random(2)
        else:
            scale = self._object_size(size, rng) / sides(shot.subject).max()
            centre = to_centres(shot.subject)[:2]
        stretch = _log_uniform(1 / MAX_STRETCH, MAX_STRETCH, rng) ** np.array([0.5, -0.5])
        wanted = tile / (min(scale, MAX_ENLARGEMENT) * stretch)
        window = np.maximum(wanted / max(1, (wanted / frame).max() / MAX_WINDOW), 1).astype(int)
        corner = centre - window * rng.uniform(0.3, 0.7, 2)
        x, y = np.clip(corner, *np.sort([(0, 0), frame - window], axis=0)).astype(int).tolist()
        part = shot.image[max(y, 0) : y + window[1], max(x, 0) : x + window[0]]
        (left, top), (right, bottom) = np.maximum(
            [(-x, -y), window - frame + np.array([x, y])], 0
        ).tolist()
        framed = cv2.copyMakeBorder(part, top, bottom, left, right, cv2.BORDER_CONSTANT, value=GREY)
        image = resized(framed, size)
        objects = shot.objects.moved(1, (-x, -y)).moved(tile / window)
        if rng.random() < 0.5:
            return np.ascontiguousarray(image[:, ::-1]), objects.moved((-1, 1), (size[0], 0))
        return image, objects

    def _object_size(self, tile: Size, rng: np.random.Generator) -> float:
        smallest, largest = self.settings.object_pixels
        # A little larger than its tile is someone close to the camera, cut off by the frame.
        return _log_uniform(smallest, float(np.clip(1.2 * tile[1], smallest, largest)), rng)

    def _paste_one(self, tile: Image, objects: Objects, rng: np.random.Generator) -> Objects:
        cutout = self._cutouts[int(rng.integers(len(self._cutouts)))]
        figure = read_figure(cutout.views[rng.integers(len(cutout.views))])
        figure = figure[:, :: rng.choice([-1, 1])]
        size = size_of(tile)
        others = within(objects, size).sure
        if len(others := others[others.labels == cutout.label]) and rng.random() < 0.6:
            # In front of someone, and about their size, as in a crowd.
            other = to_centres(rng.choice(others.boxes))
            length = other[2:].max() * rng.uniform(0.9, 1.3)
            centre = other[:2] + other[2:] * rng.uniform((-0.9, 0), (0.9, 0.25))
        else:
            length, centre = self._object_size(size, rng), size * rng.uniform(0.1, 0.9, 2)
        shape = np.array(size_of(figure)) * (rng.uniform(0.9, 1.3), 1)
        box = to_corners(np.append(centre, shape * length / shape.max()))
        return paste(tile, objects, figure, Objects.of(box, cutout.label, cutout.identity))


def within(objects: Objects, size: Size) -> Objects:
    """Clipped to a picture. What is left too small or too cut off is marked as such."""
    boxes = clip(objects.boxes, size)
    visible, lengths = areas(boxes) / areas(objects.boxes), np.sort(sides(boxes), axis=1)
    findable = (visible >= VISIBLE_TO_DETECT) & (lengths >= SIDES_TO_DETECT).all(axis=1)
    clear = (visible >= VISIBLE_TO_RECOGNISE) & (lengths >= SIDES_TO_RECOGNISE).all(axis=1)
    doubtful = objects.doubtful | ~findable
    identities = np.where(clear & ~doubtful, objects.identities, UNUSABLE)
    return Objects.of(boxes, objects.labels, identities, doubtful)


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))

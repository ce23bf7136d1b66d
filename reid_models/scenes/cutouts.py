"""People and vehicles on a clear ground, to paste into scenes: each is an identity for free.

A folder of them holds `person/` or `vehicle/`, and in those, PNG files with an alpha channel.
The files in one subfolder show one identity.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from reid_models.crops.crop import read_picture
from reid_models.scenes.images import resized
from reid_models.scenes.scene import UNUSABLE, Objects
from tracker.boxes import Image, areas, clip, crop, size_of
from tracker.errors import InputError
from tracker.inference.metadata import LABELS

# Shares of a box that a pasted figure covers. A figure fills only about half of its own box.
HIDES_IDENTITY = 0.25
HIDES_OBJECT = 0.55


@dataclass(frozen=True, slots=True)
class Cutout:
    views: tuple[Path, ...]
    label: int
    identity: int


def recognises(folder: Path) -> bool:
    return any(any((folder / label).rglob("*.png")) for label in LABELS)


def read_cutouts(folder: Path, first_identity: int) -> list[Cutout]:
    found: list[Cutout] = []
    for label, name in enumerate(LABELS):
        for entry in sorted((folder / name).glob("[!.]*")):
            files = sorted(entry.glob("[!.]*")) if entry.is_dir() else [entry]
            if views := tuple(path for path in files if path.suffix.lower() == ".png"):
                found.append(Cutout(views, label, first_identity + len(found)))
    return found


def read_figure(path: Path) -> Image:
    """BGRA, trimmed to what is opaque, so that its edges are its box."""
    figure = read_picture(path, alpha=True)
    if figure.shape[2:] != (4,) or figure[..., 3].max() < 128:
        raise InputError(f"{path}: a cut-out must be a PNG with a figure on a clear ground")
    x, y, width, height = cv2.boundingRect((figure[..., 3] >= 128).astype(np.uint8))
    return figure[y : y + height, x : x + width]


def paste(picture: Image, objects: Objects, figure: Image, placed: Objects) -> Objects:
    """Draw a BGRA figure in place, at the one box in `placed`. Returns all that is now there."""
    left, top, right, bottom = placed.boxes[0].round().astype(int).tolist()
    width, height = size_of(picture)
    x1, y1, x2, y2 = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
    if x1 >= x2 or y1 >= y2:
        return objects
    shown = resized(figure, (right - left, bottom - top))[
        y1 - top : y2 - top, x1 - left : x2 - left
    ]
    alpha = np.zeros((height, width), np.uint8)
    alpha[y1:y2, x1:x2] = shown[..., 3]
    weight = shown[..., 3].astype(np.float32) / 255
    picture[y1:y2, x1:x2] = cv2.blendLinear(
        np.ascontiguousarray(shown[..., :3]), picture[y1:y2, x1:x2], weight, 1 - weight
    )

    boxes = clip(objects.boxes, (width, height))
    covered = np.array([crop(alpha, box).sum() / 255 for box in boxes]) / areas(boxes).clip(min=1)
    behind = replace(
        objects,
        identities=np.where(covered > HIDES_IDENTITY, UNUSABLE, objects.identities),
        doubtful=objects.doubtful | (covered > HIDES_OBJECT),
    )
    return behind + placed

"""Pictures and their objects, as the networks take them."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor

from reid_models.crops.training_set import as_input
from reid_models.method import Batch
from reid_models.scenes.scene import Objects
from tracker.boxes import Image
from tracker.inference.metadata import IMAGENET_MEAN, LABELS

GREY = tuple(round(value) for value in reversed(IMAGENET_MEAN))
"""The BGR colour that a network sees as zero."""


class Targets(TypedDict):
    """One picture's `Objects`, with the doubtful ones apart."""

    boxes: Tensor
    labels: Tensor
    identities: Tensor
    doubtful_boxes: Tensor
    doubtful_labels: Tensor


def as_batch(samples: Sequence[tuple[Image, Objects]]) -> Batch:
    """`images`, padded right and below to one size; each one's own `sizes`; and `targets`."""
    sizes = np.array([picture.shape[:2] for picture, _ in samples])
    pictures = np.empty((len(samples), *sizes.max(axis=0), 3), np.uint8)
    for canvas, (picture, _) in zip(pictures, samples, strict=True):
        if picture.shape != canvas.shape:
            canvas[:] = GREY
        canvas[: picture.shape[0], : picture.shape[1]] = picture
    return {
        "images": as_input(list(pictures)),
        "sizes": torch.from_numpy(sizes),
        "targets": [_targets(objects) for _, objects in samples],
    }


def inside(points: Tensor, boxes: Tensor) -> Tensor:
    """Whether each of M boxes holds each of N points, (M, N)."""
    return ((points > boxes[:, None, :2]) & (points < boxes[:, None, 2:])).all(dim=2)


def by_class(marks: Tensor, labels: Tensor) -> Tensor:
    """From what each of M boxes marks (M, N), what any box of each class does, (N, classes)."""
    return torch.stack([marks[labels == label].any(dim=0) for label in range(len(LABELS))], dim=1)


def _targets(objects: Objects) -> Targets:
    sure, doubtful = objects.sure, objects[objects.doubtful]
    return Targets(
        boxes=torch.tensor(sure.boxes, dtype=torch.float32),
        labels=torch.tensor(sure.labels),
        identities=torch.tensor(sure.identities),
        doubtful_boxes=torch.tensor(doubtful.boxes, dtype=torch.float32),
        doubtful_labels=torch.tensor(doubtful.labels),
    )

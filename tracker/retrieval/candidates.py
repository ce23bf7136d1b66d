"""Decides what in a photo is sought: all of it, or each object that the detector finds."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from tracker.boxes import Floats, Image, areas, iou, size_of
from tracker.inference.detector import Detections
from tracker.inference.metadata import LABELS, Label

Framing = Literal["auto", "crop", "scene"]
MAX_CANDIDATES = 20
# Height over width. No camera's whole picture is much taller than 16:9 on its side.
_TALLER_THAN_A_PHOTO = 1.9
_LEAST_FOR: dict[Label, float] = {"person": 0.9, "vehicle": 0.0}
_MOST_FOR: dict[Label, float] = {"person": np.inf, "vehicle": 1.5}
_SMALLER_THAN_A_PHOTO = 200 * 200
_FILLS_THE_PICTURE_IOU = 0.6


def candidates_in(
    image: Image, framing: Framing, labels: Sequence[Label], detect: Callable[[Image], Detections]
) -> list[tuple[Label, Floats]]:
    """Each with its box, largest first. `labels` are the classes that may be sought."""
    width, height = size_of(image)
    whole, shape = np.array([0, 0, width, height], float), height / width
    fitting = [label for label in labels if _LEAST_FOR[label] <= shape <= _MOST_FOR[label]]
    as_crop = [(label, whole) for label in fitting or labels]
    if framing == "crop" or (framing == "auto" and width * height < _SMALLER_THAN_A_PHOTO):
        return as_crop
    found = detect(image)
    found = found[np.argsort(-areas(found.boxes))[:MAX_CANDIDATES]]
    detected = [(LABELS[label], box) for label, box in zip(found.labels, found.boxes, strict=True)]
    if framing == "scene":
        return detected
    if detected and iou(found.boxes[:1], whole[None]).item() >= _FILLS_THE_PICTURE_IOU:
        return [(detected[0][0], whole)]
    # A tall one may be a crop of which the detector has found only a part, or a screenshot.
    return as_crop + detected if shape >= _TALLER_THAN_A_PHOTO or not detected else detected

"""The detector families: how to recognise each from its shapes, and how to read its outputs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from tracker.boxes import Floats, rescale, to_corners
from tracker.errors import InputError
from tracker.inference.metadata import LABEL_OF, Label, ModelInfo
from tracker.inference.session import Model

EXPECTED = (
    "a float input [batch, 3, height, width] and the outputs of YOLOX [batch, cells, 5 + classes], "
    "Ultralytics YOLO [batch, 4 + classes, cells] or [batch, N, 6], "
    "or DETR [batch, N, classes] and [batch, N, 4]"
)
_STRIDES = (8, 16, 32)
_COCO = ("person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck")
_DETR_COCO_COLUMNS = 92  # 91 category numbers from 0, then "no object"
_UNSCALED = {"mean": (0, 0, 0), "std": (1, 1, 1)}
_ZERO_TO_ONE = {"mean": (0, 0, 0), "std": (255, 255, 255)}


@dataclass(frozen=True, slots=True)
class Candidates:
    """One picture's boxes (N, 4) in input pixels, class scores (N, classes) and vectors."""

    boxes: Floats
    scores: Floats
    vectors: Floats | None = None


def input_size(model: Model) -> tuple[int, int]:
    """Height and width for a model that has no metadata."""
    return model.fixed_size() or (640, 640)


def recognise(model: Model, outputs: list[Floats], names: Sequence[str]) -> ModelInfo:
    """Describe a model that has no metadata, from its outputs for a blank picture.

    `names` are its classes in order, if the user gave them.
    """
    size = input_size(model)
    shapes = [output.shape[1:] for output in outputs]
    cells = len(_grid(*size))
    described: dict[str, object]
    match shapes:
        case [(rows, columns)] if rows == cells and columns > 5 and "names" not in model.properties:
            described = {"layout": "yolox", "colour": "bgr", **_UNSCALED}
            count = columns - 5
        case [(rows, columns), *_] if columns == cells and rows > 4:
            described, count = {"layout": "ultralytics", **_ZERO_TO_ONE}, rows - 4
        case [(rows, columns)] if rows == 3 * cells and columns > 5:
            described, count = {"layout": "ultralytics", **_ZERO_TO_ONE}, columns - 5
        case [(_, 6)]:
            described, count = {"layout": "ultralytics", **_ZERO_TO_ONE}, 80
        case [(n, a), (m, b), *_] if n == m and 4 in (a, b) and _boxes_are_fractions(outputs):
            count = a * b // 4
            # RT-DETR and D-FINE have COCO's 80 columns, and take pixels from 0 to 1.
            described = {"layout": "detr", **(_ZERO_TO_ONE if count == 80 else {})}
        case _:
            raise model.unknown_layout(EXPECTED)
    stretched = described["layout"] == "detr"
    return ModelInfo.model_validate(
        {
            "task": "detector",
            "classes": _classes(model, count, names),
            "input_size": None if stretched and not model.fixed_size() else size,
            "pixels": 440_000,
            "letterbox": not stretched,
            **described,
        }
    )


def _boxes_are_fractions(outputs: list[Floats]) -> bool:
    """DETR's boxes run from 0 to 1. Two outputs with boxes in pixels are some other family."""
    return bool(np.abs(_logits_and_boxes(outputs)[1]).max() <= 1.5)


def _logits_and_boxes(outputs: list[Floats]) -> tuple[Floats, Floats]:
    first, second = outputs[:2]
    return (first, second) if second.shape[-1] == 4 else (second, first)


def _classes(model: Model, count: int, given: Sequence[str]) -> tuple[Label | None, ...]:
    names = given or re.findall(r"\d+: ['\"](.*?)['\"]", model.properties.get("names", ""))
    if not names:
        if count not in (1, 80, 91, _DETR_COCO_COLUMNS):
            raise InputError(
                f"{model.path}: it has {count} classes and does not name them; "
                "list them in order under models.detector_classes"
            )
        names = [*[""] * (count > 80), *_COCO, *[""] * count][:count]
    if len(names) > count and given:
        raise InputError(f"{model.path}: it has {count} classes, not the {len(names)} listed")
    return tuple(LABEL_OF.get(name.lower()) for name in names)


@cache
def _grid(height: int, width: int) -> Floats:
    """Column, row and stride of each cell of a YOLO head, (cells, 3)."""
    cells = [
        (x, y, stride)
        for stride in _STRIDES
        for y in range(height // stride)
        for x in range(width // stride)
    ]
    return np.array(cells, np.float32).reshape(-1, 3)


def _read_boxes(outputs: list[Floats], size: tuple[int, int], classes: int) -> Candidates:
    return Candidates(*outputs[:3])


def _read_yolox(outputs: list[Floats], size: tuple[int, int], classes: int) -> Candidates:
    rows, grid = outputs[0], _grid(*size)
    centres = rows[:, :4]
    # Exported with `decode_in_inference`, the boxes are in pixels already, not offsets from cells.
    if np.median(centres[:, 0]) < size[1] / 4:
        offsets, log_sides = centres[:, :2], np.minimum(centres[:, 2:], 10)
        centres = np.hstack([offsets + grid[:, :2], np.exp(log_sides)]) * grid[:, 2:]
    return Candidates(to_corners(centres), rows[:, 4:5] * rows[:, 5 : 5 + classes])


def _read_ultralytics(outputs: list[Floats], size: tuple[int, int], classes: int) -> Candidates:
    rows, cells = outputs[0], len(_grid(*size))
    if rows.shape[1] == cells:  # YOLOv8 and later; mask or pose values may follow the classes
        return Candidates(to_corners(rows[:4].T), rows[4 : 4 + classes].T)
    if len(rows) == 3 * cells:  # YOLOv5: three anchors a cell, and an objectness
        return Candidates(to_corners(rows[:, :4]), rows[:, 4:5] * rows[:, 5 : 5 + classes])
    # End to end: corners, score, class
    return Candidates(rows[:, :4], rows[:, 4:5] * (rows[:, 5:] == np.arange(classes)))


def _read_detr(outputs: list[Floats], size: tuple[int, int], classes: int) -> Candidates:
    logits, centres = _logits_and_boxes(outputs)
    if logits.shape[1] > classes or classes == _DETR_COCO_COLUMNS:  # has a "no object" column
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores = odds / odds.sum(axis=1, keepdims=True)
    else:
        scores = (1 + np.tanh(logits / 2)) / 2
    return Candidates(rescale(to_corners(centres), (1, 1), size[::-1]), scores[:, :classes])


READERS: dict[str | None, Callable[[list[Floats], tuple[int, int], int], Candidates]] = {
    "boxes": _read_boxes,
    "yolox": _read_yolox,
    "ultralytics": _read_ultralytics,
    "detr": _read_detr,
}
"""Each takes one picture's outputs, the input's height and width, and the number of classes."""

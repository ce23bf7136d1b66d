"""Finds people and vehicles in a frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.boxes import Floats, Image, Size, clip, rescale, sides, size_of
from tracker.inference import layouts
from tracker.inference.embedder import normalised
from tracker.inference.metadata import LABELS, Label, ModelInfo
from tracker.inference.session import Model

MIN_SIDE_PIXELS = 2
MAX_DETECTIONS = 1000
_PADDING_GREY = 114


@dataclass(frozen=True, slots=True)
class Detections:
    """Boxes (N, 4) in the frame's pixels, scores (N,), indices into `LABELS` (N,), and the
    unit identity vectors (N, width) of a joint detector."""

    boxes: Floats
    scores: Floats
    labels: NDArray[np.integer]
    vectors: Floats | None = None

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: np.ndarray) -> "Detections":
        vectors = None if self.vectors is None else self.vectors[chosen]
        return Detections(self.boxes[chosen], self.scores[chosen], self.labels[chosen], vectors)

    def within(self, image: Image) -> "Detections":
        """Clipped to the image, without the boxes of which nothing is left."""
        boxes = clip(self.boxes, size_of(image))
        clipped = Detections(boxes, self.scores, self.labels, self.vectors)
        return clipped[sides(boxes).min(axis=1) >= MIN_SIDE_PIXELS]


class Detector:
    """Any detector that `layouts` knows. `names` are the classes of one that names none."""

    def __init__(self, model: Model, names: Sequence[str] = ()) -> None:
        self.model = model
        declared = model.declared_info("detector")
        if not model.takes_pictures() or list(model.inputs)[1:] not in ([], ["pixel_mask"]):
            raise model.unknown_layout(layouts.EXPECTED)
        if declared is None:
            blank = np.zeros((*layouts.input_size(model), 3), np.uint8)
            try:
                outputs = model.run([blank], ModelInfo(task="detector"))
            except Exception:  # onnxruntime's errors share no narrower base
                raise model.unknown_layout(layouts.EXPECTED) from None
            declared = layouts.recognise(model, outputs, names)
        self.info = declared
        self._batcher = model.batcher(self.info)
        self._columns = [
            [column for column, found in enumerate(self.info.classes) if found == label]
            for label in LABELS
        ]

    def detect(
        self, image: Image, min_score: float = 0.1, labels: Sequence[Label] = LABELS
    ) -> Detections:
        """The boxes in a BGR frame, best first."""
        return suppress(self.candidates(image, min_score, labels))

    def candidates(
        self, image: Image, min_score: float, labels: Sequence[Label] = LABELS
    ) -> Detections:
        """Every box that scores enough, before suppression."""
        picture, covered = on_canvas(image, self.info)
        (outputs,) = self._batcher([picture])
        size = picture.shape[0], picture.shape[1]
        found = layouts.READERS[self.info.layout](outputs, size, len(self.info.classes))
        scores = np.zeros((len(LABELS), len(found.boxes)), np.float32)
        for row, label, columns in zip(scores, LABELS, self._columns, strict=True):
            if label in labels:
                row[:] = found.scores[:, columns].max(axis=1, initial=0)
        classes, rows = np.nonzero(scores >= max(min_score, 1e-6))
        return Detections(
            rescale(found.boxes[rows], covered, size_of(image)),
            scores[classes, rows],
            classes,
            None if found.vectors is None else normalised(found.vectors[rows]),
        ).within(image)


def on_canvas(image: Image, info: ModelInfo) -> tuple[Image, Size]:
    """A detector's input, and the size of the part of it that the frame covers."""
    canvas = canvas_size(size_of(image), info)
    if not info.letterbox:
        return cv2.resize(image, canvas), canvas  # type: ignore[return-value]
    frame = np.array(size_of(image))
    width, height = np.maximum((frame * (canvas / frame).min()).round(), 1).astype(int).tolist()
    picture = np.full((canvas[1], canvas[0], 3), _PADDING_GREY, np.uint8)
    picture[:height, :width] = cv2.resize(image, (width, height))
    return picture, (width, height)


def canvas_size(frame: Size, info: ModelInfo) -> Size:
    """The size of a detector's input for a frame of this size."""
    if info.input_size:
        return info.input_size[::-1]
    scale = np.sqrt(info.pixels / (frame[0] * frame[1]))
    steps = np.array(frame) * (scale if info.enlarge else min(scale, 1)) / info.size_multiple
    width, height = np.maximum(steps.round(), 1).astype(int) * info.size_multiple
    return int(width), int(height)


def suppress(found: Detections, iou: float = 0.5) -> Detections:
    """Non-maximum suppression within each class. The best come first."""
    if not len(found):
        return found
    rectangles = np.hstack([found.boxes[:, :2], sides(found.boxes)])
    kept = cv2.dnn.NMSBoxesBatched(
        rectangles.tolist(), found.scores.tolist(), found.labels.tolist(), 0, iou
    )
    return found[np.asarray(kept, int)[:MAX_DETECTIONS]]

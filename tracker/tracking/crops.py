"""Chooses the few crops that are worth embedding: whole, unoccluded, large and new."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from tracker.boxes import Floats, Image, areas, crop, intersections, sides, size_of, to_centres
from tracker.inference.detector import Detections
from tracker.inference.embedder import Embedder
from tracker.inference.metadata import LABELS, Label
from tracker.pictures import to_jpeg
from tracker.tracking.updates import View

FULL_PIXELS = 40.0
"""The root of the least area that shows someone fully: a person about 64 pixels tall."""
_MIN_QUALITY = 0.1
_INTERVAL_SECONDS = 0.3
_SETTLED_WEIGHT = 3.0  # past this much, the interval grows with what a tracklet already has
_MOST_CROPS = 32  # in one look; the least known come first
# A crop is new once its object has moved by this share of its size, or after this long.
_MOVE_SIDES, _STILL_SECONDS = 0.3, 2.0
_HIDDEN_LIMIT = 0.45  # a crop that is covered this much is worthless
_EDGE_QUALITY = 0.25  # of a box that the side of the picture cuts
_FRONT_SHARE = 0.3
_THUMBNAIL_SIZE = (192, 192)


def hidden_shares(boxes: Floats, others: Floats) -> Floats:
    """The largest share of each box that another covers. `others` includes the boxes themselves.

    A box whose feet are clearly lower is in front, and the one behind it spoils it less.
    """
    shares = intersections(boxes, others) / areas(boxes)[:, None]
    in_front = boxes[:, 3:] - others[:, 3] > 0.05 * sides(boxes)[:, 1:]
    shares[in_front] *= _FRONT_SHARE
    shares[(boxes[:, None] == others).all(axis=2)] = 0
    return shares.max(axis=1, initial=0)


def qualities(found: Detections, hidden: Floats, image: Image) -> Floats:
    """From 0 to 1, how well each box shows one object."""
    margin = 0.01 * np.array(size_of(image))
    low, high = found.boxes[:, :2] < margin, found.boxes[:, 2:] > size_of(image) - margin
    cut_off = low[:, 0] | high[:, 0]
    return (
        np.clip(1 - hidden / _HIDDEN_LIMIT, 0, 1)
        * np.where(cut_off, _EDGE_QUALITY, 1)
        * np.clip(np.sqrt(areas(found.boxes)) / FULL_PIXELS, 0, 1)
        * np.clip((found.scores - 0.2) / 0.5, 0, 1)
    )


@dataclass(slots=True)
class _History:
    box: Floats
    seconds: float = -np.inf
    quality: float = 0.0
    best_quality: float = 0.0
    weight: float = 0.0


class CropChooser:
    def __init__(self, embedders: Mapping[Label, Embedder], pictures: bool) -> None:
        self._pictures = pictures
        self._embedders = embedders
        self._histories: dict[int, _History] = {}

    def views(
        self, image: Image, found: Detections, tracklets: np.ndarray, hidden: Floats, seconds: float
    ) -> list[View]:
        """Embed what is due among one frame's tracked boxes."""
        quality = qualities(found, hidden, image)
        due = quality >= _MIN_QUALITY
        histories = [
            self._histories.setdefault(t, _History(box))
            for t, box in zip(tracklets.tolist(), found.boxes, strict=True)
        ]
        waited = np.array([seconds - history.seconds for history in histories])
        before = np.array([history.box for history in histories]).reshape(-1, 4)
        moved = np.abs(to_centres(found.boxes - before)[:, :2]).max(axis=1) / np.sqrt(
            areas(found.boxes)
        )
        better = quality > 2 * np.array([history.quality for history in histories])
        weights = np.array([history.weight for history in histories])
        due &= waited >= _INTERVAL_SECONDS * np.maximum(weights / _SETTLED_WEIGHT, 1)
        due &= (moved / _MOVE_SIDES + waited / _STILL_SECONDS >= 1) | better
        due[np.where(due, weights, np.inf).argsort(kind="stable")[_MOST_CROPS:]] = False
        views = []
        for label, embedder in self._embedders.items():
            rows = np.flatnonzero(due & (found.labels == LABELS.index(label)))
            crops = [crop(image, box) for box in found.boxes[rows]]
            vectors = embedder.embed(crops).astype(np.float16).astype(np.float32)
            for row, picture, vector in zip(rows, crops, vectors, strict=True):
                history, worth = histories[row], float(quality[row])
                is_best = self._pictures and worth > history.best_quality
                jpeg = to_jpeg(picture, _THUMBNAIL_SIZE) if is_best else None
                history.seconds, history.box, history.quality = seconds, found.boxes[row], worth
                history.best_quality = max(history.best_quality, worth)
                history.weight += worth
                views.append(View(int(tracklets[row]), vector, worth, jpeg))
        return sorted(views, key=lambda view: view.tracklet)

    def forget(self, tracklets: Iterable[int]) -> None:
        for tracklet in tracklets:
            self._histories.pop(tracklet, None)

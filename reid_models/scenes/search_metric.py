"""Person search's CMC and mAP (Xiao et al., CVPR 2017): all the gallery's detections ranked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reid_models.metrics import average_precision
from reid_models.protocol import Scores
from reid_models.scenes.scene import Integers, Query
from tracker.boxes import Floats, areas, iou, sides
from tracker.inference.detector import Detections

RANKS = (1, 5, 10)


def match_threshold(target: Floats) -> float:
    """The IoU that finds a target. It is below 0.5 for a small one, to allow 5 pixels a side."""
    return min(0.5, float(areas(target) / (sides(target) + 10).prod()))


@dataclass(frozen=True, slots=True)
class Ranking:
    order: Integers
    """Rows of the gallery, most similar first."""
    hits: NDArray[np.bool_]
    targets: int

    @property
    def average_precision(self) -> float:
        """A target that the detector missed counts as never retrieved."""
        found = int(self.hits.sum())
        return float(average_precision(self.hits)) * found / self.targets if found else 0.0


class Gallery:
    """All the detections of all frames, one to a row."""

    def __init__(self, frames: Sequence[Detections]) -> None:
        counts = [len(found) for found in frames]
        self.frames = np.repeat(np.arange(len(frames)), counts)
        self.boxes = np.concatenate([found.boxes for found in frames])
        self._labels = np.concatenate([found.labels for found in frames])
        self._vectors = np.concatenate([f.vectors for f in frames if f.vectors is not None])
        self._starts = np.cumsum([0, *counts])

    def rank(self, query: Query, vector: Floats) -> Ranking:
        similarity = self._vectors @ vector
        same_class = self._labels == query.label
        correct = np.zeros(len(self.boxes), bool)
        for frame, target in query.targets.items():
            rows = np.arange(self._starts[frame], self._starts[frame + 1])
            close = iou(target[None], self.boxes[rows])[0] >= match_threshold(target)
            if len(rows := rows[close & same_class[rows]]):
                correct[rows[similarity[rows].argmax()]] = True
        rows = np.flatnonzero(np.isin(self.frames, query.gallery) & same_class)
        # Ties go against the correct answer, or a model with one vector for all could score well.
        order = rows[np.lexsort((correct[rows], -similarity[rows]))]
        return Ranking(order, correct[order], len(query.targets))


def search_scores(rankings: Iterable[Ranking]) -> Scores:
    """In percent. `recall` is the share of a query's targets that were detected at all."""
    rows = [
        (
            *(ranking.hits[:rank].any() for rank in RANKS),
            ranking.average_precision,
            ranking.hits.sum() / ranking.targets,
        )
        for ranking in rankings
    ]
    names = [*(f"rank{rank}" for rank in RANKS), "mAP", "recall"]
    means = (100 * np.array(rows, float).mean(axis=0)).round(2).tolist()
    return {**dict(zip(names, means, strict=True)), "queries": len(rows)}

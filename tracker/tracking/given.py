"""Detections that the user supplies in place of a detector: from a file, or with each frame."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tracker.boxes import Image
from tracker.errors import InputError
from tracker.evaluation.mot_text import BOX, FLAG, FRAME, read_mot
from tracker.inference.detector import MAX_DETECTIONS, Detections
from tracker.inference.metadata import LABELS, Label
from tracker.settings import Settings

# A file may have rows for only every so many frames. A longer gap is an empty scene.
_MAX_STRIDE = 15


class DetectionFile:
    """MOTChallenge text, whose seventh column is the score. Its IDs are ignored."""

    def __init__(self, path: Path, label: Label) -> None:
        rows = read_mot(path)
        rows = rows[np.lexsort((-rows[:, FLAG], rows[:, FRAME]))]
        corner, size = np.hsplit(rows[:, BOX], 2)
        self._frames = rows[:, FRAME]
        self._all = Detections(
            np.hstack([corner, corner + size]),
            _probabilities(rows[:, FLAG]),
            np.full(len(rows), LABELS.index(label)),
        )

    def covers(self, frame: int) -> bool:
        """Whether a look is worth making now, and not at a frame just ahead that has rows."""
        following = self._frames[np.searchsorted(self._frames, frame) :][:1]
        return not ((following > frame) & (following <= frame + _MAX_STRIDE)).any()

    def in_frame(self, frame: int) -> Detections:
        first, last = np.searchsorted(self._frames, [frame, frame + 1])
        return self._all[np.arange(first, min(last, first + MAX_DETECTIONS))]


def read_rows(detections: ArrayLike) -> Detections:
    """From (N, 6) rows of x1, y1, x2, y2, score and class."""
    rows = np.asarray(detections, float)
    rows = rows if rows.size else rows.reshape(0, 6)
    if rows.shape[1:] != (6,) or not np.isfinite(rows).all():
        raise InputError("detections: should be finite (N, 6) rows of x1, y1, x2, y2, score, class")
    if len(rows) > MAX_DETECTIONS:
        raise InputError(f"detections: {len(rows)} are past the limit of {MAX_DETECTIONS}")
    if not np.isin(rows[:, 5], range(len(LABELS))).all():
        raise InputError("detections: a class should be 0 (person) or 1 (vehicle)")
    if (rows[:, 2:4] < rows[:, :2]).any():
        raise InputError("detections: x2 or y2 is less than x1 or y1; give corners, not sizes")
    return Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(int))


def accepted(found: Detections, settings: Settings, image: Image) -> Detections:
    """Those that a detector would have returned."""
    wanted = np.isin(found.labels, [LABELS.index(label) for label in settings.classes])
    return found[wanted & (found.scores >= settings.tracking.min_score)].within(image)


def _probabilities(scores: np.ndarray) -> np.ndarray:
    """Scores that are all alike say nothing. MOT15 has percentages, and MOT16 DPM's margins."""
    if not len(scores) or scores.min() == scores.max():
        return np.ones(len(scores))
    if scores.min() >= 0:
        return np.minimum(scores / (100 if scores.max() > 10 else 1), 1)
    return (1 + np.tanh(scores)) / 2

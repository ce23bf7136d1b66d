"""Sets true boxes beside reported ones, frame by frame."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from tracker.boxes import Floats, iou
from tracker.evaluation.mot_text import FRAME, corners

MIN_OVERLAP = 0.5

Indices = NDArray[np.integer]


class Pair(NamedTuple):
    """One camera's MOT rows."""

    truth: Floats
    result: Floats


def by_frame(pair: Pair) -> Iterator[tuple[Indices, Indices, Floats]]:
    """For each frame with a box: its N rows of the truth, its M of the result, and IoU (N, M)."""
    frames = np.union1d(pair.truth[:, FRAME], pair.result[:, FRAME])

    def split(rows: Floats) -> list[Indices]:
        order = np.argsort(rows[:, FRAME], kind="stable")
        return np.split(order, np.searchsorted(rows[order, FRAME], frames[1:]))

    true_boxes, boxes = corners(pair.truth), corners(pair.result)
    for expected, found in zip(split(pair.truth), split(pair.result), strict=True):
        yield expected, found, iou(true_boxes[expected], boxes[found])


def best_pairs(weights: Floats) -> tuple[Indices, Indices]:
    """Rows and columns, each used once, with the largest sum. A weight of 0 is no pair."""
    # TrackEval's solver, so that ties break as they do there.
    rows, columns = linear_sum_assignment(-weights)
    paired = weights[rows, columns] > 0
    return rows[paired], columns[paired]

"""IDF1, HOTA and MOTA, computed by TrackEval."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from trackeval.metrics import CLEAR, HOTA, Identity

from tracker.boxes import Floats, iou
from tracker.errors import InputError
from tracker.evaluation.mot_text import BOX, FRAME, ID

# TrackEval builds dense matrices over all IDs: about 3 GB at this many.
MAX_IDENTITIES = 20_000

Scores = dict[str, float]


def score(cameras: Sequence[tuple[Floats, Floats]]) -> Scores:
    """Percentages and ID counts, for one (truth, result) pair of MOT rows for each camera.

    The cameras are laid end to end in time, so an ID counts only where it holds across them.
    """
    true_ids, ids = (
        np.unique(np.concatenate([rows[:, ID] for rows in side]))
        for side in zip(*cameras, strict=True)
    )
    if len(true_ids) + len(ids) > MAX_IDENTITIES:
        raise InputError(
            f"{len(true_ids)} true and {len(ids)} reported IDs are past the limit of "
            f"{MAX_IDENTITIES} together; score a shorter run"
        )
    frames = [pair for truth, result in cameras for pair in _by_frame(truth, result)]
    data: dict[str, Any] = {
        "gt_ids": [np.searchsorted(true_ids, truth[:, ID]) for truth, _ in frames],
        "tracker_ids": [np.searchsorted(ids, result[:, ID]) for _, result in frames],
        "similarity_scores": [iou(_corners(truth), _corners(result)) for truth, result in frames],
        "num_timesteps": len(frames),
        "num_gt_ids": len(true_ids),
        "num_tracker_ids": len(ids),
        "num_gt_dets": sum(len(truth) for truth, _ in cameras),
        "num_tracker_dets": sum(len(result) for _, result in cameras),
    }
    clear = CLEAR({"PRINT_CONFIG": False}).eval_sequence(data)
    shares = {
        "IDF1": Identity({"PRINT_CONFIG": False}).eval_sequence(data)["IDF1"],
        "HOTA": HOTA().eval_sequence(data)["HOTA"].mean(),
        "MOTA": clear["MOTA"],
        "recall": clear["CLR_Re"],
        "precision": clear["CLR_Pr"],
    }
    percentages = {name: round(100 * float(share), 1) for name, share in shares.items()}
    return percentages | {"ids": len(ids), "true_ids": len(true_ids)}


def _by_frame(truth: Floats, result: Floats) -> Iterator[tuple[Floats, Floats]]:
    frames = np.union1d(truth[:, FRAME], result[:, FRAME])

    def split(rows: Floats) -> list[Floats]:
        rows = rows[np.argsort(rows[:, FRAME], kind="stable")]
        return np.split(rows, np.searchsorted(rows[:, FRAME], frames[1:]))

    return zip(split(truth), split(result), strict=True)


def _corners(rows: Floats) -> Floats:
    corner, size = np.hsplit(rows[:, BOX], 2)
    return np.hstack([corner, corner + size])

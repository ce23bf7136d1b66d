"""IDF1 and MOTA, computed by TrackEval, and HOTA beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from trackeval.metrics import CLEAR, Identity

from tracker.errors import InputError
from tracker.evaluation.hota import Hota, hota
from tracker.evaluation.matching import Pair, by_frame
from tracker.evaluation.mot_text import ID

MAX_BYTES = 8 << 30

_METRICS = (Identity({"PRINT_CONFIG": False}), CLEAR({"PRINT_CONFIG": False}))


@dataclass(frozen=True, slots=True)
class Tally:
    """The counts for one sequence, or for cameras that share their IDs."""

    metrics: Sequence[dict[str, Any]]
    hota: Hota
    ids: int
    true_ids: int

    def scores(self, decimals: int) -> dict[str, float]:
        """Percentages, then counts."""
        identity, clear = self.metrics
        shares = {
            "IDF1": identity["IDF1"],
            "IDP": identity["IDP"],
            "IDR": identity["IDR"],
            "HOTA": self.hota.score,
            "MOTA": clear["MOTA"],
            "recall": clear["CLR_Re"],
            "precision": clear["CLR_Pr"],
        }
        counts = {"switches": int(clear["IDSW"]), "ids": self.ids, "true_ids": self.true_ids}
        return {name: round(100 * float(s), decimals) for name, s in shares.items()} | counts


def tally(cameras: Sequence[Pair]) -> Tally:
    """The cameras are laid end to end in time, so an ID counts only where it holds across them."""
    true_ids, ids = (
        np.unique(np.concatenate([rows[:, ID] for rows in side]))
        for side in zip(*cameras, strict=True)
    )
    _check_size(len(true_ids), len(ids))
    frames = []
    for pair in cameras:
        true_numbers = np.searchsorted(true_ids, pair.truth[:, ID])
        numbers = np.searchsorted(ids, pair.result[:, ID])
        frames += [(true_numbers[rows], numbers[found], iou) for rows, found, iou in by_frame(pair)]
    names = ("gt_ids", "tracker_ids", "similarity_scores")
    data: dict[str, Any] = dict(zip(names, zip(*frames, strict=True), strict=True))
    data.update(
        num_timesteps=len(frames),
        num_gt_ids=len(true_ids),
        num_tracker_ids=len(ids),
        num_gt_dets=sum(len(pair.truth) for pair in cameras),
        num_tracker_dets=sum(len(pair.result) for pair in cameras),
    )
    metrics = [metric.eval_sequence(data) for metric in _METRICS]
    return Tally(metrics, hota(frames), len(ids), len(true_ids))


def combine(sequences: Sequence[Tally]) -> Tally:
    """The total over sequences that have IDs of their own."""
    metrics = [
        metric.combine_sequences({key: one.metrics[index] for key, one in enumerate(sequences)})
        for index, metric in enumerate(_METRICS)
    ]
    return Tally(
        metrics,
        reduce(add, (each.hota for each in sequences)),
        sum(each.ids for each in sequences),
        sum(each.true_ids for each in sequences),
    )


def _check_size(true_ids: int, ids: int) -> None:
    # IDF1 holds 3 square matrices over both sets of IDs.
    needed = 8 * 3 * (true_ids + ids) ** 2
    if needed > MAX_BYTES:
        raise InputError(
            f"{true_ids} true and {ids} reported IDs would take {needed / 2**30:.1f} GiB to "
            f"score, past the limit of {MAX_BYTES >> 30}; score a shorter run"
        )

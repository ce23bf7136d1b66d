"""IDF1, HOTA and MOTA, computed by TrackEval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from trackeval.metrics import CLEAR, HOTA, Identity

from tracker.errors import InputError
from tracker.evaluation.matching import Pair, by_frame
from tracker.evaluation.mot_text import ID

MAX_BYTES = 8 << 30

_METRICS = (Identity({"PRINT_CONFIG": False}), HOTA(), CLEAR({"PRINT_CONFIG": False}))


@dataclass(frozen=True, slots=True)
class Tally:
    """TrackEval's counts for one sequence, or for cameras that share their IDs."""

    metrics: Sequence[dict[str, Any]]
    ids: int
    true_ids: int

    def scores(self, decimals: int) -> dict[str, float]:
        """Percentages, then counts."""
        identity, hota, clear = self.metrics
        shares = {
            "IDF1": identity["IDF1"],
            "IDP": identity["IDP"],
            "IDR": identity["IDR"],
            "HOTA": hota["HOTA"].mean(),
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
    data: dict[str, Any] = {"gt_ids": [], "tracker_ids": [], "similarity_scores": []}
    for pair in cameras:
        true_numbers = np.searchsorted(true_ids, pair.truth[:, ID])
        numbers = np.searchsorted(ids, pair.result[:, ID])
        for expected, found, overlaps in by_frame(pair):
            data["gt_ids"].append(true_numbers[expected])
            data["tracker_ids"].append(numbers[found])
            data["similarity_scores"].append(overlaps)
    data.update(
        num_timesteps=len(data["gt_ids"]),
        num_gt_ids=len(true_ids),
        num_tracker_ids=len(ids),
        num_gt_dets=sum(len(pair.truth) for pair in cameras),
        num_tracker_dets=sum(len(pair.result) for pair in cameras),
    )
    return Tally([metric.eval_sequence(data) for metric in _METRICS], len(ids), len(true_ids))


def combine(sequences: Sequence[Tally]) -> Tally:
    """The total over sequences that have IDs of their own."""
    metrics = [
        metric.combine_sequences({key: one.metrics[index] for key, one in enumerate(sequences)})
        for index, metric in enumerate(_METRICS)
    ]
    return Tally(metrics, sum(s.ids for s in sequences), sum(s.true_ids for s in sequences))


def _check_size(true_ids: int, ids: int) -> None:
    # IDF1 holds 3 square matrices over both sets of IDs; HOTA holds 25 of one by the other.
    needed = 8 * max(3 * (true_ids + ids) ** 2, 25 * true_ids * ids)
    if needed > MAX_BYTES:
        raise InputError(
            f"{true_ids} true and {ids} reported IDs would take {needed / 2**30:.1f} GiB to "
            f"score, past the limit of {MAX_BYTES >> 30}; score a shorter run"
        )

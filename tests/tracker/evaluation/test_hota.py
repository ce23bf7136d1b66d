import numpy as np
import pytest
from trackeval.metrics import HOTA

from tracker.evaluation.hota import hota


def crowd(random):
    """Frames in which any box may overlap any other, or either side may be empty."""
    frames = [(np.arange(5), np.arange(7), np.eye(5, 7))]
    for _ in range(40):
        true_ids, ids = (random.permutation(n)[: random.integers(n + 1)] for n in (5, 7))
        frames.append((true_ids, ids, random.uniform(-1, 1, (len(true_ids), len(ids))).clip(0)))
    return frames


def by_trackeval(frames):
    true_ids, ids, overlaps = zip(*frames, strict=True)
    counts = {"num_gt_dets": sum(map(len, true_ids)), "num_tracker_dets": sum(map(len, ids))}
    data = {"gt_ids": true_ids, "tracker_ids": ids, "similarity_scores": overlaps}
    return HOTA().eval_sequence(data | counts | {"num_gt_ids": 5, "num_tracker_ids": 7})


@pytest.mark.parametrize("seed", range(5))
def test_one_sequence_and_a_total_equal_trackevals(seed):
    random = np.random.default_rng(seed)
    first, second = crowd(random), crowd(random)
    theirs = {"first": by_trackeval(first), "second": by_trackeval(second)}
    assert hota(first).score == pytest.approx(theirs["first"]["HOTA"].mean())
    total = HOTA().combine_sequences(theirs)["HOTA"].mean()
    assert (hota(first) + hota(second)).score == pytest.approx(total)


def test_nothing_reported_scores_zero():
    assert hota([(np.arange(2), np.zeros(0, int), np.zeros((2, 0)))]).score == 0

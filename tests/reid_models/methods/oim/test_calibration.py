import numpy as np
import pytest

from reid_models.methods.oim.calibration import platt_scaling


def test_scaling_recovers_the_line_that_made_the_hits():
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 2, 20_000)
    hits = rng.random(len(logits)) < 1 / (1 + np.exp(-(1.5 * logits + 0.7)))
    verdicts = list(zip(1 / (1 + np.exp(-logits)), hits, strict=True))
    assert platt_scaling(verdicts) == pytest.approx((1.5, 0.7), abs=0.06)


@pytest.mark.parametrize("verdicts", [[], [(0.9, True)] * 5 + [(0.1, False)] * 500])
def test_too_few_verdicts_leave_the_scores_alone(verdicts):
    assert platt_scaling(verdicts) == (1, 0)


def test_scores_keep_their_order_even_if_the_worst_are_right():
    slope, _ = platt_scaling([(0.1, True), (0.9, False)] * 50)
    assert slope > 0

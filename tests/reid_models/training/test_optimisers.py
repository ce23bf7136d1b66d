import pytest

from reid_models.recipe import Schedule
from reid_models.training.optimisers import rate_factor


def test_drops_divide_the_rate_by_10_after_their_epochs():
    schedule = Schedule(epochs=80, rate=1, drops=(40, 60))
    factors = [rate_factor(schedule, 9999, epoch, 0.5) for epoch in (39, 40, 60)]
    assert factors == pytest.approx([1, 0.1, 0.01])


def test_drops_count_steps_in_a_stage_without_epochs():
    schedule = Schedule(steps=50, rate=1, drops=(40,))
    assert [rate_factor(schedule, step, 0, 0.5) for step in (39, 40)] == pytest.approx([1, 0.1])


def test_the_rate_warms_up_and_then_follows_half_a_cosine():
    schedule = Schedule(steps=50, rate=1, warmup=0.2, cosine=True)
    factors = [rate_factor(schedule, 0, 0, progress) for progress in (0.1, 0.2, 0.6, 1)]
    assert factors == pytest.approx([0.5, 1, 0.5, 0])

import numpy as np
import pytest

from tracker.sources.live import ArrivalClock


def times(stamps, arrivals):
    clock = ArrivalClock()
    return np.array([clock.tick(*pair) for pair in zip(stamps, arrivals, strict=True)])


def test_jitter_is_smoothed_out_by_the_cameras_stamps():
    stamps = np.arange(500) / 25
    arrivals = np.maximum.accumulate(100 + stamps + np.random.default_rng(0).exponential(0.03, 500))
    assert np.diff(times(stamps, arrivals))[50:].std() < np.diff(arrivals).std() / 10


@pytest.mark.parametrize("jump", [-3600, -5, 5, 3600])
def test_a_jump_of_the_cameras_clock_does_not_show(jump):
    arrivals = np.arange(100) / 25
    assert times(arrivals + jump * (arrivals > 2), arrivals) == pytest.approx(arrivals, abs=1e-6)


@pytest.mark.parametrize("rate", [0.999, 1.001])
def test_a_drifting_clock_stays_with_the_arrivals(rate):
    arrivals = np.arange(50_000) / 25
    assert np.abs(times(arrivals * rate, arrivals) - arrivals).max() < 0.01


def test_times_increase_through_a_burst_without_stamps():
    assert (np.diff(times([None] * 10, [7.0] * 10)) > 0).all()

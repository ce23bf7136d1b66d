import numpy as np
import pytest

from tests.tracker import toys
from tracker import Tracker
from tracker.inference.detector import Detector
from tracker.tracking.stillness import Stillness


def test_sensor_noise_is_still_and_a_faint_distant_figure_is_not():
    random, stillness = np.random.default_rng(0), Stillness()

    def noisy():
        return random.integers(99, 102, (1080, 1920), np.uint8)

    assert [stillness.unchanged(noisy(), seconds) for seconds in range(3)] == [False, True, True]
    figure = noisy()
    figure[503:533, 701:713] += 15
    assert not stillness.unchanged(figure, 3)


def test_a_slow_change_adds_up():
    stillness = Stillness()
    fading = [stillness.unchanged(np.full((90, 160), 100 + n, np.uint8), n / 6) for n in range(20)]
    assert 1 < fading.count(False) < 6


@pytest.mark.parametrize("blocks", [[], [(toys.RED, toys.walker(0))]], ids=["empty", "standing"])
def test_a_still_view_is_rarely_detected_in_and_loses_nobody(models, monkeypatch, blocks):
    calls, detect = [], Detector.detect
    monkeypatch.setattr(Detector, "detect", lambda *given: (calls.append(1), detect(*given))[1])
    site = Tracker(["a"], models=models)
    seen = [site.update("a", toys.picture(*blocks), step / 6) for step in range(150)]
    assert len(calls) == 3
    assert all([each.global_id for each in frame] == [1] * len(blocks) for frame in seen[40:])
    assert len(site.update("a", toys.everyone(0), 25)) >= 3

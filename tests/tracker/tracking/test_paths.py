import numpy as np
import pytest

from tracker.tracking.paths import boxes_in_frames
from tracker.tracking.updates import FRAME, SIGHTING

SIZE = (640, 480)
FRAMES = np.array([(number + 1, number / 25, SIZE) for number in range(250)], FRAME)


def sightings(times, tracklets, lefts):
    rows = zip(tracklets, times, lefts, strict=True)
    return np.array([(n, 0, t, (x, 100, x + 40, 200), 0.9, 0) for n, t, x in rows], SIGHTING)


@pytest.mark.parametrize(("gap", "bridged"), [(2, True), (4, False)])
def test_frames_between_looks_get_the_straight_line_and_only_short_gaps_do(gap, bridged):
    times = np.concatenate([np.arange(0, 2.01, 0.2), np.arange(2 + gap, 8.01, 0.2)])
    seen = sightings(times, 1 + (times > 2.1), 50 + 30 * times)
    rows = boxes_in_frames(FRAMES, seen, np.full(len(seen), 7), SIZE, 0.1)
    assert rows["box"][:, 0] == pytest.approx(50 + 30 * rows["seconds"], abs=0.2)
    assert (76 in rows["frame"]) == bridged


@pytest.mark.parametrize("seed", range(20))
def test_an_identity_has_one_box_a_frame_and_it_lies_in_the_picture(seed):
    random = np.random.default_rng(seed)
    times = random.integers(0, 60, 80) / 6
    seen = sightings(times, random.integers(1, 30, 80), random.uniform(-20, 630, 80))
    rows = boxes_in_frames(FRAMES, seen, seen["tracklet"] % 3, SIZE, 0.6)
    assert len(np.unique(rows[["frame", "identity"]])) == len(rows) > 100
    assert ((rows["box"] >= 0) & (rows["box"] <= SIZE * 2)).all()

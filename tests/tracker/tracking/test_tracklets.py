import numpy as np

from tracker.inference.detector import Detections
from tracker.settings import Tracking
from tracker.tracking.tracklets import Linker
from tracker.tracking.updates import SIGHTING


def look(linker, seconds, *lefts, score=0.9):
    """Each box's tracklet, by its left edge."""
    boxes = np.array([[left, 50, left + 40, 150] for left in lefts], float).reshape(-1, 4)
    found = Detections(boxes, np.full(len(boxes), score), np.zeros(len(boxes), int))
    linked = linker.link(found, seconds)
    return dict(zip(linked.detections.boxes[:, 0].tolist(), linked.tracklets.tolist(), strict=True))


def test_a_tracklet_follows_capture_time_at_any_rate():
    linker = Linker(0, Tracking())
    times = np.cumsum(np.random.default_rng(0).uniform(0.04, 0.35, 30))
    assert len({look(linker, time, 50 * time)[50 * time] for time in times}) == 1


def test_tracklets_are_cut_where_two_meet():
    linker, owners = Linker(0, Tracking()), {}
    for time in np.arange(48) / 6:
        near = max(100 - 50 * time, 1) if time < 5 else 50 * (time - 5) + 1
        seen = look(linker, time, 200 - near, 200 + near)
        owners[time] = set(seen.values())
    assert len(owners[0] | owners[1]) == 2
    assert not owners[0] & owners[7]


def test_a_parked_car_is_linked_at_one_look_a_second():
    linker = Linker(0, Tracking())
    parked = Detections(np.array([[10.0, 10, 80, 50]]), np.array([0.9]), np.array([1]))
    assert len({linker.link(parked, seconds).tracklets[0] for seconds in range(8)}) == 1


def test_a_resumed_camera_relates_new_tracklets_to_the_stored_ones():
    rows = [(7, 0, n / 6, (10 * n, 50, 10 * n + 40, 150), 0.9, 0) for n in range(6)]
    linker = Linker(0, Tracking(), last_tracklet=7)
    linker.recall(np.array(rows, SIGHTING))
    found = Detections(np.array([[60.0, 50, 100, 150]]), np.array([0.9]), np.array([0]))
    ((new, old, odds),) = linker.link(found, 1).follows
    assert (new > 7, old, odds > 4) == (True, 7, True)


def test_a_weak_box_continues_a_tracklet_but_starts_none():
    linker = Linker(0, Tracking())
    assert look(linker, 0, 10, score=0.3) == {}
    tracklet = look(linker, 0.2, 10)[10]
    look(linker, 0.4, 11)
    assert look(linker, 0.6, 12, 300, score=0.3) == {12: tracklet}


def test_numbers_differ_between_cameras_and_from_an_earlier_run():
    first = look(Linker(0, Tracking()), 0, 10)[10]
    other = look(Linker(1, Tracking()), 0, 10)[10]
    assert first != other < look(Linker(0, Tracking(), last_tracklet=other), 0, 10)[10]

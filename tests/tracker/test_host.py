import json

import numpy as np
import pytest

from tests.tracker import toys
from tracker import InputError, Tracker


def feed(site, camera, draw, start, seconds=4):
    times = start + np.arange(seconds * 25) / 25
    return [site.update(camera, draw(time - start), time) for time in times]


def test_an_id_is_none_until_confirmed_and_holds_across_cameras(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Tracker(cameras=["gate", "lobby"], models=models) as site:
        gate = feed(site, "gate", toys.everyone, 1.8e9)
        lobby = feed(site, "lobby", toys.red_alone, 1.8e9 + 6)
    assert [seen.global_id for seen in gate[0]] == [None] * 3
    assert all(len(frame) == 3 for frame in gate)
    red = min(gate[-1], key=lambda seen: seen.box[1])
    assert red.box == pytest.approx(toys.walker(99 / 25, 5), abs=3)
    assert sorted(seen.label for seen in gate[-1]) == ["person", "person", "vehicle"]
    assert [seen.global_id for seen in lobby[-1]] == [red.global_id]
    assert not list(tmp_path.iterdir())


def test_two_trackers_share_nothing(models):
    alone = feed(Tracker(["a"], models=models), "a", toys.red_alone, 0)
    first, second = Tracker(["a"], models=models), Tracker(["a"], models=models)
    beside = []
    for time in np.arange(100) / 25:
        first.update("a", toys.everyone(time), time)
        beside.append(second.update("a", toys.red_alone(time), time))
    assert beside == alone
    assert beside[-1][0].global_id == 1


def test_given_detections_need_no_models():
    site = Tracker(["a"], detector="none", person_model="none", vehicle_model="none")
    for time in np.arange(20) / 10:
        seen = site.update("a", toys.picture(), time, [[*toys.walker(time), 0.9, 1]])
    assert [(each.global_id, each.label) for each in seen] == [(1, "vehicle")]


@pytest.mark.parametrize(
    ("colour", "speed", "looks"), [(toys.RED, 1, 50), (toys.BLUE, 0, 50), (toys.BLUE, 1, 75)]
)
def test_only_a_moving_vehicle_makes_it_look_more_often(models, tmp_path, colour, speed, looks):
    with Tracker(["a"], models=models, output=tmp_path) as site:
        for time in np.arange(300) / 30:
            site.update("a", toys.picture((colour, toys.walker(speed * time))), time)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["cameras"]["a"]["looks"] == pytest.approx(looks, abs=3)


def test_it_writes_a_run_and_can_resume_it(models, tmp_path):
    with Tracker(["a"], models=models, output=tmp_path) as site:
        first = feed(site, "a", toys.red_alone, 0)
        with pytest.raises(InputError, match="another run is writing there"):
            Tracker(["a"], models=models, output=tmp_path, overwrite=True)
    with Tracker(["a"], models=models, output=tmp_path, resume=True) as site:
        with pytest.raises(InputError, match="time runs backwards"):
            site.update("a", toys.picture(), 1)
        again = feed(site, "a", toys.everyone, 100)
    red = min(again[-1], key=lambda seen: seen.box[1])
    assert red.global_id == first[-1][0].global_id
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["frames"], summary["identities"]) == (200, {"person": 2, "vehicle": 1})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("b", toys.picture(), 9), 'unknown camera "b"'),
        (("a", toys.picture(), 0.5), "time runs backwards"),
        (("a", toys.picture(), float("nan")), "finite number"),
        (("a", toys.picture() / 255, 9), "uint8"),
        (("a", None, 9), "uint8"),
        (("a", toys.picture(), 9, [[1, 2, 3, 4]]), r"\(N, 6\)"),
        (("a", toys.picture(), 9, [[50, 50, 10, 10, 1, 0]]), "corners, not sizes"),
        (("a", toys.picture(), 9, [[1, 2, 3, 4, 1, 2]]), "class should be"),
    ],
)
def test_a_refused_call_changes_nothing(models, call, message):
    site = Tracker(["a"], models=models)
    site.update("a", toys.red_alone(1), 1)
    with pytest.raises(InputError, match=message):
        site.update(*call)
    assert len(site.update("a", toys.red_alone(1.04), 1.04)) == 1


@pytest.mark.parametrize("seed", range(4))
def test_no_id_is_ever_twice_in_a_frame(models, tmp_path, seed):
    """Look-alikes cross, vanish and double, and false boxes flicker among them."""
    random = np.random.default_rng(seed)
    places, speeds = random.uniform(20, 180, (6, 2)), random.normal(0, 25, (6, 2))
    reported = 0
    with Tracker(["a", "b"], models=models, output=tmp_path) as site:
        for step in range(150):
            corners = np.abs((places + speeds * step / 8) % 340 - 170) + random.normal(0, 2, (6, 2))
            corners = np.vstack([corners[random.random(6) < 0.85], random.uniform(0, 170, (1, 2))])
            boxes = np.hstack([corners, corners + np.array([30, 60])]).clip(0)
            image = toys.picture(*((toys.RED, box) for box in boxes))
            found = np.column_stack([boxes, random.uniform(0.3, 1, len(boxes)), [0] * len(boxes)])
            named = [s.global_id for s in site.update("ab"[step % 2], image, step / 8, found)]
            named = list(filter(None, named))
            assert len(named) == len(set(named))
            reported += len(named)
    assert reported > 300
    for stage in ("mot", "mot-live"):
        pairs = toys.rows(tmp_path, "a", stage)[:, :2]
        assert len(np.unique(pairs, axis=0)) == len(pairs) > 100
    merged = [event.global_id for event in site.events() if event.kind == "merged"]
    assert not set(merged) & (toys.ids(tmp_path, "a") | toys.ids(tmp_path, "b"))

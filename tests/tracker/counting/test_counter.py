import json
import shutil
from contextlib import closing

import numpy as np
import pytest

from benchmarks.simulation import Simulation, Stay
from tests.tracker import toys
from tests.tracker.store.simulated import meanwhile, open_site, play, query
from tracker import Tracker
from tracker.counting.tables import count
from tracker.rerun import associate_again
from tracker.review.selection import Selection
from tracker.store.catalog import Catalog
from tracker.store.erasure import erase_identity
from tracker.store.reader import StoreReader

# Drawn on a stream of twice the size. In the frames the line is at x = 160, and `in` is rightwards.
LINE = {"name": "door", "from": [320, 300], "to": [320, 0]}
ZONE = {"name": "bay", "polygon": [[400, 0], [640, 0], [640, 480], [400, 480]]}
MARKED = {"name": "gate", "frame_size": [640, 480], "lines": [LINE], "zones": [ZONE]}
BLANK = toys.picture()


def counts_of(path):
    with closing(StoreReader(path / "tracks.db", steady=True)) as store:
        return count(store, Catalog(), Selection())


def follow(path, lefts, top=50, label="person", **keys):
    """One box, 40 by 70, with a left edge for each look; None where it is hidden."""
    models = {"detector": "none", f"{label}_model": "none"}
    with Tracker([MARKED | keys], output=path, classes=label, mot=False, **models) as site:
        for look, left in enumerate(lefts):
            box = [left, top, (left or 0) + 40, top + 70, 0.9, label == "vehicle"]
            site.update("gate", BLANK, look / 5, [] if left is None else [box])
    return counts_of(path)


def crossings(counts):
    return counts.lines[0].in_, counts.lines[0].out


def test_there_and_back_is_one_in_and_one_out_with_their_times(tmp_path):
    counts = follow(tmp_path, [*range(20, 260, 10), *range(260, 10, -10)])
    assert (*crossings(counts), counts.lines[0].visitors) == (1, 1, 1)
    lines = next((tmp_path / "events").iterdir()).read_text().splitlines()
    events = [event for event in map(json.loads, lines) if event["place"]]
    assert [(e["kind"], e["place"], e["detail"], e["seconds"]) for e in events] == [
        ("crossed", "door", "in", 2.4),
        ("entered", "bay", None, 3.2),
        ("exited", "bay", None, 6.8),
        ("crossed", "door", "out", 7.2),
    ]
    assert counts.zones[0].median_dwell_seconds == 3.6


def test_a_box_that_jitters_on_a_line_counts_once(tmp_path):
    jitter = 140 + np.random.default_rng(0).uniform(-9, 9, 150)
    assert crossings(follow(tmp_path, [*range(20, 140, 10), *jitter, *range(150, 200, 10)])) == (
        1,
        0,
    )


def test_whoever_turns_back_at_the_line_or_walks_round_its_end_has_not_crossed(tmp_path):
    assert crossings(follow(tmp_path / "a", [*range(25, 150, 10), *range(145, 20, -10)])) == (0, 0)
    assert crossings(follow(tmp_path / "b", range(20, 260, 10), top=150)) == (0, 0)


def test_a_crossing_counts_when_it_is_hidden_or_is_the_last_thing_seen(tmp_path):
    hidden = [None if 110 < left < 170 else left for left in range(20, 260, 10)]
    assert crossings(follow(tmp_path / "a", hidden)) == (1, 0)
    assert crossings(follow(tmp_path / "b", [*range(25, 150, 10), *[None] * 40])) == (1, 0)


def test_a_parked_car_is_one_stay_though_it_is_hidden_for_a_minute(tmp_path):
    parked = (230 + np.random.default_rng(0).uniform(-2, 2, 100)).tolist()
    (zone,) = follow(tmp_path, [*parked, *[None] * 300, *parked], label="vehicle").zones
    assert (zone.visitors, zone.visits, zone.longest_dwell_seconds) == (1, 1, 99.8)


def test_a_parked_car_outlasts_the_memory_and_the_retention(tmp_path):
    lefts = 230 + np.random.default_rng(0).uniform(-2, 2, 400)
    models = {"detector": "none", "vehicle_model": "none", "classes": "vehicle"}
    with Tracker([MARKED], output=tmp_path, remember=15, retention=30, **models) as site:
        for look, left in enumerate(lefts):
            site.update("gate", BLANK, look / 5, [[left, 50, left + 40, 120, 0.9, 1]])
    counts = counts_of(tmp_path)
    assert (counts.totals[0].visitors, counts.zones[0].longest_dwell_seconds) == (1, 79.8)


def test_nothing_is_tracked_in_an_ignored_region(tmp_path):
    counts = follow(tmp_path, range(200, 270, 2), ignore=[{"polygon": ZONE["polygon"]}])
    assert (counts.totals[0].visitors, query(tmp_path, "SELECT * FROM tracklets")) == (0, [])


def test_a_stay_that_a_kill_cut_short_is_ended_at_the_restart(tmp_path):
    simulation, killed = Simulation(1), tmp_path / "killed"
    with open_site(tmp_path / "run", [MARKED]) as site:
        play(site, simulation, simulation.updates([Stay(0, 20, 0, 1)], 18))
        shutil.copytree(tmp_path / "run", killed)
    assert counts_of(killed).zones[0].inside_now == 1
    with open_site(killed, [MARKED]) as site:
        play(site, simulation, simulation.updates([Stay(40, 50, 0, 2)], 60, since=40))
    (zone,) = counts_of(killed).zones
    assert (zone.visitors, zone.visits, zone.inside_now) == (2, 2, 0)
    assert query(killed, "SELECT global_id FROM events WHERE kind = 'exited'") == [(1,), (2,)]


@pytest.mark.parametrize("keys", [{}, {"retention": 20}])
def test_passages_go_with_erasure_and_with_retention(tmp_path, keys):
    simulation, tall = Simulation(1), MARKED | {"lines": [LINE | {"from": [320, 480]}]}
    with open_site(tmp_path, [tall], **keys) as site:
        play(site, simulation, simulation.updates([Stay(0, 20, 0, 1)], 18))
        assert len(query(tmp_path, "SELECT * FROM passages")) == 2
        if not keys:
            meanwhile(site, erase_identity, 1)
        play(site, simulation, simulation.updates([], 60, since=18))
    assert not query(tmp_path, "SELECT * FROM passages")
    assert not query(tmp_path, "SELECT * FROM events WHERE place IS NOT NULL")


def test_lines_can_be_added_to_a_finished_run(two_views_run, tmp_path):
    line = "cameras.1.lines=[{name: door, from: [160, 240], to: [160, 0]}]"
    associate_again(two_views_run, tmp_path, overrides=["cameras.1.frame_size=[320, 240]", line])
    assert crossings(counts_of(tmp_path)) == (1, 0)

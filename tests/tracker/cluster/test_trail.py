import threading
from itertools import islice

import pytest

from tracker.cluster.trail import LOST, Trail
from tracker.feeds.feed import Order, make_feed
from tracker.feeds.plan import make_plan
from tracker.feeds.turns import Turns
from tracker.inference.models import load_models
from tracker.settings.file import load_settings
from tracker.sources.frame import Report
from tracker.tracking.updates import Standing


@pytest.mark.parametrize("arrived", [0, 1, 7, 30])
def test_another_worker_carries_on_with_every_frame_once_and_new_tracklets(two_views, arrived):
    settings, origin = load_settings([str(two_views)], [])
    archive, models = make_plan(settings, origin).timeline.archives[0], load_models(settings)

    def updates(order):
        feed = make_feed(order, settings, models, lambda: 0, [])
        return feed.updates(float("inf"), Turns(1), threading.Event())

    trail = Trail(Order(0, Standing(), Report(), archive, None))
    before = list(islice(updates(trail.order()), arrived))
    for update in before:
        trail.add(update)
    before += trail.cut_off(None)
    after = list(updates(trail.order()))
    numbers = [number for update in before + after for number in update.frames["number"]]
    assert numbers == list(range(1, 201))
    old, new = ({t for u in part for t in u.sightings["tracklet"]} for part in (before, after))
    assert not old & new
    assert sorted(t for update in before + after for t in update.ended) == sorted(old | new)


def test_a_live_camera_is_reported_down_when_its_worker_is_lost():
    (update,) = Trail(Order(3, Standing(), Report(), None, None)).cut_off(12.0)
    assert (update.camera, update.seconds, update.change.failure) == (3, 12.0, LOST)

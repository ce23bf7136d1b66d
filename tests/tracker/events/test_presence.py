import numpy as np

from tracker.events.presence import Presence
from tracker.settings import Settings
from tracker.tracking.updates import FRAME, SIGHTING, CameraUpdate


def test_a_retired_number_leaves_no_camera_and_the_others_still_do():
    settings = Settings.model_validate({"cameras": [{"name": "gate"}, {"name": "lobby"}]})
    presence = Presence(settings, {10: 1, 11: 1, 21: 2})
    for camera, tracklets in enumerate([[10], [11, 21]]):
        sightings = np.zeros(len(tracklets), SIGHTING)
        sightings["tracklet"] = tracklets
        presence.take(CameraUpdate(camera, 0, (8, 8), np.zeros(0, FRAME), True, sightings))
    assert len(presence.expire(2)) == 3
    presence.forget(1)
    assert [(e.kind, e.global_id, e.camera) for e in presence.expire(60)] == [("left", 2, "lobby")]

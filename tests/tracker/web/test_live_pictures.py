import numpy as np

from tracker.sources.frame import Frame
from tracker.tracking.updates import FRAME
from tracker.web import live_pictures
from tracker.web.live_pictures import LivePictures


def test_frames_are_converted_only_while_someone_watches(monkeypatch):
    monkeypatch.setattr(live_pictures, "_FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(live_pictures, "WATCHED_SECONDS", 1000)
    pictures, converted = LivePictures(), []

    def arrive(number):
        pictures.watch(Frame(number, number, (4, 4), lambda: converted.append(number) or number))

    arrive(1)
    assert pictures.latest() is None
    arrive(2)
    arrive(3)
    pictures.show(np.array([(1, 1, (4, 4)), (2, 2, (4, 4))], FRAME), "rows", (4, 4))
    assert (pictures.latest().image, pictures.latest().rows) == (2, "rows")
    monkeypatch.setattr(live_pictures, "WATCHED_SECONDS", -1)
    arrive(4)
    assert converted == [2, 3]

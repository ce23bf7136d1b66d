from contextlib import closing

import cv2
import numpy as np
import pytest

from tests.tracker import toys
from tracker.review.seeking import frames_from
from tracker.settings.camera import Camera
from tracker.sources.opening import open_source


def assert_same_pictures(path, fps=None):
    with closing(open_source(path, fps)) as source:
        frames = [(frame.seconds, frame.image()) for frame in source.frames()]
    for seconds, image in (frames[0], frames[len(frames) // 2 + 3], frames[-1]):
        sought = frames_from(path, Camera(name="gate", fps=fps), seconds)
        found = next(frame for frame in sought if frame.seconds > seconds - 2e-3)
        assert found.seconds == pytest.approx(seconds, abs=2e-3)
        assert np.array_equal(found.image(), image)


@pytest.mark.parametrize(
    ("name", "keys", "fps"),
    [
        ("a.mp4", {}, None),
        ("a.mp4", {}, 7),
        ("a.mkv", {"times": np.arange(40) ** 1.5 / 60}, None),
        ("a.ts", {"first_stamp": 100}, None),
        ("a.avi", {}, None),
        ("a.h264", {}, None),
    ],
)
def test_a_moment_is_found_as_the_run_timed_it(tmp_path, name, keys, fps):
    assert_same_pictures(toys.write_video(tmp_path / name, **keys), fps)


def test_the_same_for_joined_streams_and_for_a_folder_of_frames(tmp_path):
    parts = [toys.write_video(tmp_path / f"{n}.ts", seconds=n).read_bytes() for n in (1, 3)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert_same_pictures(tmp_path / "joined.ts")
    for number in range(12):
        cv2.imwrite(str(tmp_path / f"{number}.png"), toys.red_alone(number))
    assert_same_pictures(tmp_path, 7)

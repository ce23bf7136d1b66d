import numpy as np
import pytest

from tracker.errors import InputError
from tracker.homography import project
from tracker.settings.camera import Camera
from tracker.yaml_file import validate

PIXELS = [[100, 300], [540, 300], [420, 100], [220, 100]]
METRES = [[0, 0], [4, 0], [4, 10], [0, 10]]
TRIANGLE = [[0, 0], [50, 0], [0, 50]]


def pairs(pixels=PIXELS, metres=METRES):
    return [
        {"pixel": pixel, "ground": ground} for pixel, ground in zip(pixels, metres, strict=True)
    ]


def camera(**keys):
    return validate(Camera, {"name": "gate", "frame_size": [640, 360], **keys}, "cams.yaml")


@pytest.mark.parametrize("offset", [(0, 0), (691_000, 5_334_000)])
@pytest.mark.parametrize("scale", [1, 3])
def test_point_pairs_survive_a_change_of_stream_and_map_coordinates(offset, scale):
    setup = camera(points=pairs(metres=np.add(METRES, offset).tolist()))
    # The diagonals cross at (320, 162.5) in the picture, and in the middle on the ground.
    found = project(
        setup.homography_at((640 * scale, 360 * scale)), np.array([[320, 162.5]]) * scale
    )
    assert found[0] - offset == pytest.approx([2, 5], abs=1e-3)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"points": pairs()[:3]}, "points: needs four or more"),
        ({"points": pairs([[0, 0], [10, 10], [20, 20], [5, 90]])}, "no three in a line"),
        ({"points": pairs(metres=[[0, 0], [4, 0], [0, 10], [4, 10]])}, "no flat ground fits"),
        ({"points": pairs(), "homography": np.eye(3).tolist()}, "keep one of the two"),
        ({"points": pairs(), "frame_size": None}, "frame_size: missing"),
        ({"points": pairs(), "frame_size": "640x360"}, "two numbers in brackets"),
        ({"points": pairs(), "frame_size": [320, 360]}, r"points\[1\]: \[540, 300\] is outside"),
        ({"zones": [{"name": "a", "polygon": TRIANGLE[:2]}]}, "three or more corners"),
        ({"zones": [{"name": "a", "polygon": TRIANGLE}] * 2}, "is used twice"),
        ({"lines": [{"name": "a", "from": [1, 1], "to": [1, 1]}]}, "another point"),
    ],
)
def test_unsound_marks_are_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        camera(**keys)

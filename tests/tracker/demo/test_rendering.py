import cv2
import numpy as np
import pytest

from tracker.demo.cars import SALOON, Car
from tracker.demo.footage import truth_folder, write_site
from tracker.demo.lens import Lens
from tracker.demo.painting import paint
from tracker.demo.people import Person
from tracker.demo.script import CAST, SECONDS, VIEWS
from tracker.demo.solids import Pose
from tracker.evaluation.mot_text import BOX, FRAME, ID, read_mot
from tracker.settings.file import load_settings

# A focal length of 200 pixels, looking level along y from a height of 1 m.
LEVEL = Lens((0, -10, 1), (0, 0, 1), 90, (400, 200))
WALKER, CAR = Person((0, 0, 255), (255, 0, 0)), Car((0, 200, 0), SALOON)


def blank(lens):
    return np.zeros((*lens.size[::-1], 3), np.uint8)


def test_a_lens_projects_as_a_pinhole_does():
    pixel, depth = LEVEL.project(np.array([2.0, 0, 0]))
    assert (*pixel, depth) == pytest.approx((240, 120, 10))
    x, y, scale = LEVEL.homography @ (240, 120, 1)
    assert (x / scale, y / scale) == pytest.approx((2, 0), abs=1e-9)


@pytest.mark.parametrize(("figure", "metres"), [(WALKER, 1.75), (CAR, 1.43)])
def test_a_box_fits_the_painted_pixels_and_the_figures_height(figure, metres):
    picture = blank(LEVEL)  # shadows do not show on black
    [seen] = paint(picture, LEVEL, [(figure, Pose())])
    x, y, width, height = cv2.boundingRect(picture.max(axis=2))
    assert seen.box == pytest.approx((x, y, x + width, y + height), abs=1)
    assert seen.box[3] - seen.box[1] == pytest.approx(20 * metres, rel=0.1)


def test_the_nearer_figure_hides_the_farther():
    near, far = paint(blank(LEVEL), LEVEL, [(CAR, Pose(0, -3)), (WALKER, Pose())])
    assert near.unhidden == 1
    assert 0 < far.unhidden < 0.2


def test_figures_behind_the_lens_or_beside_the_picture_are_not_drawn():
    picture = blank(LEVEL)
    assert not paint(picture, LEVEL, [(CAR, Pose(0, -15)), (WALKER, Pose(12, 0))])
    assert not picture.any()


@pytest.fixture(scope="module")
def sightings():
    """For each second, the actors that each camera sees."""
    return [
        {
            view.name: {
                seen.number
                for seen in paint(
                    blank(view.lens), view.lens, [(a.figure, a.pose(second)) for a in CAST]
                )
            }
            for view in VIEWS
        }
        for second in range(SECONDS)
    ]


def test_the_yards_views_overlap_and_the_gate_is_apart(sightings):
    assert sum(bool(now["yard_west"] & now["yard_east"]) for now in sightings) > SECONDS / 2
    assert not any(now["gate"] & (now["yard_west"] | now["yard_east"]) for now in sightings)


def test_a_car_faces_one_camera_and_then_drives_away_from_the_gate(sightings):
    number = next(n for n, actor in enumerate(CAST) if actor.figure.label == "vehicle")
    lenses = {view.name: view.lens for view in VIEWS}

    def approach(name):
        second = np.median([n for n, now in enumerate(sightings) if number in now[name]])
        pose = CAST[number].pose(second)
        dx, dy = lenses[name].position[:2] - (pose.x, pose.y)
        return second, np.cos(np.arctan2(dy, dx) - pose.heading)

    (first, facing), (later, leaving) = approach("yard_east"), approach("gate")
    assert first < later
    assert facing > 0.7
    assert leaving < -0.7


def test_the_sites_homographies_put_the_truths_feet_where_the_script_does(tmp_path):
    settings, _ = load_settings([str(write_site(tmp_path, 1.1))])
    assert [camera.homography is not None for camera in settings.cameras] == [True, True, False]
    for camera in settings.cameras[:2]:
        rows = read_mot(truth_folder(tmp_path, "person") / f"{camera.name}.txt")
        [(x, y, width, height)] = rows[(rows[:, FRAME] == 11) & (rows[:, ID] == 1), BOX]
        *place, scale = np.array(camera.homography) @ (x + width / 2, y + height, 1)
        assert np.array(place) / scale == pytest.approx((-0.6, 5), abs=0.5)

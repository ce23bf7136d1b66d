import numpy as np
import pytest

from tests.tracker.evaluation.made_runs import (
    track,
    write,
    write_region,
    write_run,
    write_sequences,
)
from tracker.errors import InputError
from tracker.evaluation.comparison import compare
from tracker.evaluation.regions import inside
from tracker.evaluation.runs import report

CAR = track(1, [1, 2])
TABLE = [(camera, 1, frame, 0, 0, 10, 20, -1, -1) for camera in (1, 2) for frame in (1, 2)]


def scores(tmp_path, first, second, truth=None, roi=None):
    run = write_run(tmp_path / "run", {"c001": first, "c002": second}, label="vehicle")
    truth = truth or write(tmp_path / "eval/ground_truth.txt", TABLE, " ")
    return report(compare([run], truth, "vehicle", roi=roi))


def test_ids_seen_by_one_camera_are_dropped(tmp_path):
    parked, passing = track(2, [1, 2], x=30), track(3, [1], x=60)
    found = scores(tmp_path, CAR + parked + passing, CAR + passing)
    assert [found["final"][name] for name in ("IDF1", "IDP", "IDR")] == [80, 66.7, 100]
    assert "whole frames count" in found["notes"][0]


def test_a_failed_hand_over_loses_both_halves(tmp_path):
    assert scores(tmp_path, CAR, track(2, [1, 2]))["final"]["IDR"] == 0


@pytest.mark.parametrize("place", ["eval/ROIs/train", "elsewhere", "S01"])
def test_regions_apply_before_cameras_are_counted(tmp_path, place):
    for camera in ("c001", "c002"):
        write_region(tmp_path / place / camera)
    truth = write_sequences(tmp_path / place, {"c001": CAR, "c002": CAR})
    found = scores(
        tmp_path,
        CAR + track(2, [1], x=30),
        CAR + track(2, [1], x=100),
        truth=truth if place == "S01" else None,
        roi=tmp_path / place if place == "elsewhere" else None,
    )
    assert (found["protocol"], found["final"]["IDF1"], found["notes"]) == ("aicity", 100, [])


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_box_is_outside_if_a_corner_on_the_picture_is_dark(tmp_path, mode):
    boxes = {
        1: (85, 0, 10, 20),
        2: (86, 0, 10, 20),  # x + w is the first dark column
        3: (-5, -5, 10, 20),
        4: (90, 0, 80, 20),  # spans the dark part, and ends off the picture
        5: (100, -5, 10, 20),
    }
    rows = np.array([(1, identity, *box) for identity, box in boxes.items()], float)
    assert inside(rows, write_region(tmp_path, mode=mode))[:, 1].tolist() == [1, 3, 4]


def test_boxes_are_scored_as_they_would_be_submitted(tmp_path):
    shifted = track(1, [1, 2], x=3.45)  # IoU 0.487, and 0.538 in whole pixels
    assert scores(tmp_path, shifted, shifted)["final"]["IDF1"] == 100


def test_missing_damaged_or_conflicting_regions_are_refused(tmp_path):
    regions = tmp_path / "eval/ROIs"
    write_region(regions / "train/c001")
    with pytest.raises(InputError, match=r"no <camera>/roi\.jpg for c002"):
        scores(tmp_path, CAR, CAR)
    write_region(regions / "train/c002").write_bytes(b"<html>")
    with pytest.raises(InputError, match="not a picture"):
        scores(tmp_path, CAR, CAR)
    write_region(regions / "validation/c002")
    with pytest.raises(InputError, match="differ; choose one folder with --roi"):
        scores(tmp_path, CAR, CAR)


def test_one_camera_cannot_be_scored_across_cameras(tmp_path):
    run = write_run(tmp_path / "run", {"c001": CAR})
    with pytest.raises(InputError, match="use --protocol plain"):
        compare([run], write(tmp_path / "ground_truth.txt", TABLE, " "))

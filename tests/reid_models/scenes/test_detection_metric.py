import numpy as np
import pytest

from reid_models.scenes.detection_metric import ap50, verdicts
from reid_models.scenes.scene import Objects
from tests.reid_models.scenes.drawn_sets import corners, detections
from tracker.inference.detector import Detections

A, B, C = map(corners, range(3))


def test_a_duplicate_is_wrong_and_a_missed_box_costs_its_share():
    found = detections([A, A, B], [0.9, 0.8, 0.7])
    assert ap50([found], [Objects.of([A, B, C])]) == {"person": pytest.approx(500 / 9, abs=0.01)}


def test_precision_is_interpolated_from_later_ranks():
    found = detections([C, A, B], [0.9, 0.8, 0.7])
    assert ap50([found], [Objects.of([A, B])])["person"] == pytest.approx(200 / 3, abs=0.01)


def test_a_detection_on_a_doubtful_box_is_neither_right_nor_wrong():
    truth = Objects.of([A, B], doubtful=[True, False])
    assert ap50([detections([A, B], [0.9, 0.8])], [truth]) == {"person": 100}


def test_the_wrong_class_finds_nothing():
    assert ap50([detections([A], label=0)], [Objects.of([A], labels=1)]) == {"vehicle": 0}


def test_frames_that_do_not_label_a_class_give_no_verdicts_on_it():
    found = Detections(np.array([[0.0, 0, 10, 10]]), np.array([0.9]), np.array([1]))
    people_only = Objects.unknown_except({"person"})
    assert verdicts([found, found], [people_only, Objects.of()], 1) == [(0.9, False)]

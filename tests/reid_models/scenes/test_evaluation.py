import cv2
import numpy as np
import pytest

from reid_models.protocol import Protocol
from reid_models.scenes.evaluation import evaluate_searcher
from tests.reid_models.scenes import drawn_sets as drawn
from tracker.boxes import crop
from tracker.errors import InputError


class ByColour:
    """Finds the drawn people exactly, and describes them by their colour."""

    def __init__(self, score=0.9):
        self.score = score

    def detect(self, image):
        slots = np.array([drawn.corners(slot) for slot in range(3)])
        boxes = [box for box in slots if crop(image, box).max() > 200]
        vectors = [self.describe(image, box) for box in boxes]
        return drawn.detections(boxes, [self.score] * len(boxes), vectors)

    def describe(self, image, box):
        colour = crop(image, box).mean(axis=(0, 1))
        return colour / np.linalg.norm(colour)


@pytest.mark.parametrize("write", [drawn.write_prw, drawn.write_cuhk_sysu, drawn.write_site])
def test_a_perfect_searcher_scores_100_in_every_layout(tmp_path, write):
    picture = tmp_path / "matches.png"
    scores = evaluate_searcher(ByColour(), write(tmp_path / "set"), Protocol(picture=picture))
    assert [scores[key] for key in ("rank1", "mAP", "person_AP50")] == [100, 100, 100]
    assert cv2.imread(str(picture)).std() > 0


def test_detections_under_a_half_are_not_in_the_gallery(tmp_path):
    scores = evaluate_searcher(ByColour(0.49), drawn.write_prw(tmp_path), Protocol())
    assert [scores[key] for key in ("mAP", "recall", "person_AP50")] == [0, 0, 100]


def test_data_without_identities_is_scored_for_detection_alone(tmp_path):
    drawn.save(tmp_path / "a.png", drawn.frame_of([1]))
    (tmp_path / "a.txt").write_text("0 0.14 0.52 0.15 0.62")
    (tmp_path / "classes.txt").write_text("person")
    scores = evaluate_searcher(ByColour(), tmp_path, Protocol())
    assert scores == {"person_AP50": 100, "frames": 1, "held_out": False}
    with pytest.raises(InputError, match="no query"):
        evaluate_searcher(ByColour(), tmp_path, Protocol(picture=tmp_path / "matches.png"))

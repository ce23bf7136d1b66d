import cv2
import numpy as np
import pytest

from reid_models.crops.comparing import by_cosine, by_pairs
from reid_models.crops.crop import Crop
from reid_models.crops.evaluation import evaluate_crops, read_test_set
from reid_models.protocol import Protocol
from tests.reid_models.toy_crops import make_market, save_picture
from tracker.errors import InputError

# Identity and camera, viewpoint, and the angle of each picture's vector from the query's.
GALLERY = [
    ("0001_c1", "front", 1),  # The query's own identity and camera: never counts.
    ("-1_c2", "rear", 2),  # Junk: never counts.
    ("0002_c1", "rear", 3),
    ("0001_c2", "front", 4),
    ("0000_c2", "rear", 5),
    ("0001_c3", "side", 6),
]


def score(folder, **protocol):
    pictures = [("query", "0001_c1", "front", 0), ("query", "0009_c1", "rear", 90)]
    pictures += [("bounding_box_test", *row) for row in GALLERY]
    labels = []
    for part, name, viewpoint, angle in pictures:
        path = save_picture(folder / part / f"{name}_{angle}.jpg")
        labels.append(f"{path.name} {viewpoint}\n")
    (folder / "viewpoints.txt").write_text("".join(labels))

    def prepare(crops):
        angles = np.radians([int(crop.path.stem.split("_")[2]) for crop in crops])
        return by_cosine(np.column_stack([np.cos(angles), np.sin(angles)]))

    return evaluate_crops(folder, Protocol(**protocol), prepare)


@pytest.mark.parametrize(
    ("protocol", "rank1", "mean_precision"),
    [
        ({}, 0, (1 / 2 + 2 / 4) / 2),
        ({"other_cameras": True}, 100, (1 + 2 / 3) / 2),
        ({"other_viewpoints": True}, 0, 1 / 3),
    ],
)
def test_the_protocol_decides_which_answers_count(tmp_path, protocol, rank1, mean_precision):
    scores = score(tmp_path, **protocol)
    assert (scores["rank1"], scores["mAP"]) == pytest.approx((rank1, 100 * mean_precision))
    assert scores["queries"] == 1


def test_the_picture_frames_hits_in_green_and_misses_in_red(tmp_path):
    score(tmp_path, picture=tmp_path / "top.png")
    top_edge = cv2.imread(tmp_path / "top.png")[0].astype(int)
    greenness = np.sign(top_edge[:, 1] - top_edge[:, 2])
    starts = np.flatnonzero(np.diff(greenness)) + 1
    assert [value for value in greenness[starts] if value] == [-1, 1, -1, 1]


def test_without_cameras_a_picture_does_not_match_itself(tmp_path):
    for name in ("a/1.jpg", "a/2.jpg", "b/1.jpg", "b/2.jpg"):
        save_picture(tmp_path / name)
    scores = evaluate_crops(tmp_path, Protocol(), lambda crops: by_cosine(np.eye(4)))
    assert (scores["rank1"], scores["queries"], scores["held_out"]) == (0, 4, False)


def test_single_shot_has_one_picture_a_side_from_different_cameras(tmp_path):
    found = read_test_set(make_market(tmp_path), Protocol(single_shot=True, identities=3))
    assert len(found.splits) == 20
    for split in found.splits:
        queries, gallery = (
            [found.test[i] for i in part] for part in (split.queries, split.gallery)
        )
        assert len({crop.identity for crop in gallery}) == len(gallery) == 3
        assert [crop.identity for crop in queries] == [crop.identity for crop in gallery]
        assert [{crop.camera for crop in side} for side in (queries, gallery)] == [{1}, {2}]


def test_a_reranker_reorders_the_shortlist_and_nothing_else():
    angles = np.radians([0, 40, 10, 30, 20, 50])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    furthest_first = by_cosine(vectors, lambda probe, shown: -shown @ probe, shortlist=3)
    (similarity,) = furthest_first(np.array([0]), np.arange(1, 6))
    assert np.degrees(angles[1:][np.argsort(-similarity)]) == pytest.approx([30, 20, 10, 40, 50])


def test_a_pair_model_always_gets_the_lower_camera_first(tmp_path):
    crops = [Crop(tmp_path, 0, camera) for camera in (2, 1, 3)]
    (first_of_pair,) = by_pairs(crops, lambda pairs: pairs[:, 0])(np.array([0]), np.array([1, 2]))
    assert first_of_pair.tolist() == [1, 0]


def test_missing_viewpoints_are_asked_for(tmp_path):
    (make_market(tmp_path) / "viewpoints.csv").unlink()
    with pytest.raises(InputError, match="has no viewpoint; name a file with --viewpoints"):
        read_test_set(tmp_path, Protocol(other_viewpoints=True))

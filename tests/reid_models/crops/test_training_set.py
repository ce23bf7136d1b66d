import numpy as np
import pytest

from reid_models.crops.training_set import as_input, read_training_set
from tests.reid_models.toy_crops import make_market, save_picture
from tracker.errors import InputError


def test_joined_sets_share_no_identity_or_camera(tmp_path):
    data = read_training_set([make_market(tmp_path / name, trained=3) for name in "ab"])
    assert (data.count("identity"), data.count("camera")) == (6, 4)
    assert {crop.identity for crop in data.crops if tmp_path / "b" in crop.path.parents} == {
        3,
        4,
        5,
    }


@pytest.mark.parametrize("kept_bytes", [0, 20, -40])
def test_an_empty_or_cut_picture_is_named_before_training(tmp_path, kept_bytes):
    path = make_market(tmp_path) / "bounding_box_train/0003_c1s1_000002_00.jpg"
    path.write_bytes(path.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match=f"{path.name}: not a readable image"):
        read_training_set([tmp_path])


def test_sets_that_cannot_teach_anything_are_refused(tmp_path):
    for name in ("a/1.jpg", "b/1.jpg"):
        save_picture(tmp_path / name)
    with pytest.raises(InputError, match="some with several pictures"):
        read_training_set([tmp_path])
    with pytest.raises(InputError, match="given twice"):
        read_training_set([tmp_path, tmp_path / "a/.."])


def test_inputs_are_rgb_with_imagenet_statistics():
    pure_red = np.array([[[0, 0, 255]]], np.uint8)
    expected = [(1 - 0.485) / 0.229, -0.456 / 0.224, -0.406 / 0.225]
    assert as_input([pure_red]).flatten().tolist() == pytest.approx(expected)

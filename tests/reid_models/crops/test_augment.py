import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reid_models.crops.augment import Augmentation, augment, augment_batch

EVERYTHING = Augmentation(
    shift=0.2,
    zoom=0.2,
    erase=0.5,
    light=0.4,
    cast=0.2,
    grey=0.3,
    blur=0.5,
    stretch=0.2,
    compression=0.5,
)
sides = st.integers(1, 40)


def changed(picture, seed=0, **changes):
    settings = Augmentation(**{"flip": 0} | changes)
    return augment(picture, picture.shape[:2], settings, np.random.default_rng(seed))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.tuples(sides, sides, st.sampled_from([3, 4])), st.tuples(sides, sides), st.integers(0))
def test_any_picture_comes_out_at_the_size_asked_and_follows_its_seed(shape, size, seed):
    picture = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    original = picture.copy()
    first, again = (augment(picture, size, EVERYTHING, np.random.default_rng(seed)) for _ in "12")
    assert (first.shape, first.dtype) == ((*size, 3), np.uint8)
    assert np.array_equal(first, again)
    assert np.array_equal(picture, original)


@pytest.mark.parametrize("seed", range(10))
def test_erasing_paints_2_to_20_percent_in_one_colour(seed):
    erased = changed(np.zeros((100, 100, 3), np.uint8), seed, erase=1)
    assert 0.018 < erased.any(axis=2).mean() < 0.21
    assert len(np.unique(erased.reshape(-1, 3), axis=0)) == 2


def test_grey_leaves_no_colour_even_under_a_cast():
    picture = np.full((4, 4, 3), (200, 30, 90), np.uint8)
    assert np.ptp(changed(picture, grey=1, cast=0.5)) == 0


def test_a_backdrop_shows_only_through_the_transparent_part(tmp_path):
    cv2.imwrite(tmp_path / "wall.png", np.full((9, 9, 3), 50, np.uint8))
    cut_out = np.array([[[200, 200, 200, 255], [200, 200, 200, 0]]], np.uint8)
    assert changed(cut_out, backdrops=tmp_path)[0, :, 0].tolist() == [200, 50]


def test_a_passer_by_hides_one_side_and_never_the_middle_of_the_head():
    pictures = [np.full((128, 64, 3), level, np.uint8) for level in (0, 255)] * 30
    passing = Augmentation(flip=0, passer_by=1)
    dark = np.array(augment_batch(pictures, (128, 64), passing, np.random.default_rng(0))[::2])
    hidden = dark.mean(axis=(1, 2, 3)) / 255
    assert 0.15 < hidden.max() < 0.55
    assert not dark[:, :8, 28:36].any()


def test_stretching_changes_widths_and_not_heights():
    picture = np.zeros((100, 100, 3), np.uint8)
    picture[30:70, 30:70] = 255
    boxes = [cv2.boundingRect(changed(picture, seed, stretch=0.3)[..., 0]) for seed in range(10)]
    assert {box[3] for box in boxes} == {40}
    assert np.ptp([box[2] for box in boxes]) > 12

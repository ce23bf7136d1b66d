from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from reid_models.scenes.cutouts import paste
from reid_models.scenes.layouts import TrainingScenes, read_training
from reid_models.scenes.lighting import Lighting, relit
from reid_models.scenes.mosaic import Mosaics, MosaicSettings, held_back, scene_chances, within
from reid_models.scenes.scene import UNLABELLED, UNUSABLE, Objects, Scene, SceneSet
from reid_models.scenes.whole_frames import FrameSettings, WholeFrames
from tests.reid_models.scenes import drawn_sets as drawn
from tracker.boxes import crop
from tracker.errors import InputError

UNLIT = Lighting(colour=0, grey=0, night=0, blur=0, compression=0)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    writers = drawn.write_labelled, drawn.write_cutouts
    return read_training([write(tmp_path_factory.mktemp("set")) for write in writers])


def draw(data, seed, **changes):
    settings = MosaicSettings(**{"side": 128, "batch_size": 6, "lighting": UNLIT, **changes})
    return Mosaics(data, settings).draw(np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(12))
def test_boxes_cover_the_people_and_nothing_else(data, seed):
    for picture, objects in draw(data, seed, pasted=0):
        bright = picture.max(axis=2) > 160
        assert ((objects.boxes >= 0) & (objects.boxes <= 128)).all()
        for box in objects.sure.boxes:
            assert crop(bright, box + np.array([1, 1, -1, -1])).mean() > 0.9
        for box in objects.boxes:
            crop(bright, np.clip(box + np.array([-1, -1, 1, 1]), 0, 128))[:] = False
        assert not bright.any()


@pytest.mark.parametrize("seed", range(12))
def test_an_identity_always_has_one_colour_and_a_second_view_has_one_twin(data, seed):
    colours, counts = {}, Counter()
    for picture, objects in draw(data, seed, second_views=0.5, pasted=0.3, batch_size=24):
        for box, who in zip(objects.boxes, objects.identities.tolist(), strict=True):
            if who >= 0:
                colour = (np.median(crop(picture, box), axis=(0, 1)) > 160).tolist()
                assert colours.setdefault(who, colour) == colour
                counts[who] += 1
    assert {count for who, count in counts.items() if who >= data.identities} == {2}
    assert {cutout.identity for cutout in data.cutouts} & set(counts)


def test_a_batch_depends_on_its_generator_alone(data):
    first, again, other = (draw(data, seed, lighting=Lighting())[0][0] for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_empty_scenes_can_fill_a_batch(data):
    assert not any(len(objects) for _, objects in draw(data, 0, empty=1, pasted=0))


def test_a_weight_for_an_unknown_set_is_refused(data):
    with pytest.raises(InputError, match='no set is named "stret"'):
        draw(data, 0, weights={"stret": 2})


def test_a_box_cut_by_the_edge_loses_its_identity_and_then_its_certainty():
    boxes = [[x, 0, x + 40, 80] for x in (0, 80, 95, 120)]
    objects = within(Objects.of(boxes, identities=7), (100, 100))
    assert objects.identities.tolist() == [7, UNUSABLE, UNUSABLE]
    assert objects.doubtful.tolist() == [False, False, True]


def test_pasting_hides_what_is_behind():
    picture, figure = np.zeros((50, 100, 3), np.uint8), np.full((9, 9, 4), 255, np.uint8)
    behind = Objects.of([[0, 0, 20, 50], [12, 0, 32, 50], [50, 0, 70, 50]])
    objects = paste(picture, behind, figure, Objects.of([-10, 0, 20, 50], identities=3))
    assert (picture[:, :20].min(), picture[:, 20:].max()) == (255, 0)
    assert objects.doubtful.tolist() == [True, False, False, False]
    assert objects.identities.tolist() == [UNUSABLE, UNUSABLE, UNLABELLED, 3]


@pytest.mark.parametrize("seed", range(5))
def test_grey_has_no_colour_and_night_is_dark(seed):
    picture, rng = drawn.frame_of([1, 2, -2]), np.random.default_rng(seed)
    grey = relit(picture, UNLIT.model_copy(update={"grey": 1, "colour": 1}), rng)
    assert (grey == grey[..., :1]).all()
    assert relit(picture, UNLIT.model_copy(update={"night": 1}), rng).mean() < 0.7 * picture.mean()


def test_whole_frames_are_scaled_as_in_the_paper():
    assert FrameSettings().fitted((400, 300)) == (800, 600)
    assert FrameSettings().fitted((2000, 1000)) == (1000, 500)


@pytest.mark.parametrize("seed", range(4))
def test_whole_frames_keep_their_boxes_when_mirrored(data, seed):
    frames = WholeFrames(data.scenes, FrameSettings(short_side=48))
    batch = frames.load(0, np.random.default_rng(seed))
    assert batch["images"].shape == (2, 3, 48, 80)
    for image, targets in zip(batch["images"], batch["targets"], strict=True):
        for box in targets["boxes"].numpy():
            assert crop(image.amax(dim=0).numpy(), box).min() > 1


def test_held_back_scenes_are_stills_and_are_never_drawn():
    scenes = [
        Scene(Path(f"{number}.jpg"), Objects.of([0, 0, 9, 9], 0, 0 if number < 4 else UNLABELLED))
        for number in range(12)
    ]
    data, settings = TrainingScenes([SceneSet("a", scenes)], [], 1), MosaicSettings(held_back=0.25)
    assert held_back(data, settings).tolist() == [4, 8]
    assert np.flatnonzero(scene_chances(data, settings) == 0).tolist() == [4, 8]


@pytest.mark.parametrize(
    ("epoch", "index", "shape"),
    [(1, 4, (9, 3, 64, 64)), (2, 3, (9, 3, 64, 64)), (2, 4, (4, 3, 96, 96))],
)
def test_every_fourth_batch_of_later_epochs_is_fewer_and_larger_pictures(data, epoch, index, shape):
    mosaics = Mosaics(data, MosaicSettings(side=64, batch_size=9), epoch)
    assert mosaics.load(index, np.random.default_rng(0))["images"].shape == shape

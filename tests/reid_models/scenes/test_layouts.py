import numpy as np
import pytest

from reid_models.protocol import Protocol
from reid_models.scenes.layouts import read_test, read_training
from reid_models.scenes.matlab import corners as mat_corners
from reid_models.scenes.scene import UNLABELLED, UNUSABLE
from tests.reid_models.scenes import drawn_sets as drawn
from tracker.errors import InputError


def identities(data):
    return [scene.objects.sure.identities.tolist() for scene in data.scenes]


def test_prw_renumbers_its_training_identities(tmp_path):
    data = read_training([drawn.write_prw(tmp_path)])
    assert identities(data) == [[1, 0, UNLABELLED], [0, 1], [1], [UNLABELLED, 0]]
    assert data.scenes[0].objects.sure.boxes[1].tolist() == [60, 16, 86, 80]


def test_prw_searches_every_test_frame_but_the_querys_own(tmp_path):
    query = read_test(drawn.write_prw(tmp_path), Protocol()).queries[0]
    assert query.gallery.tolist() == [1, 2, 3]
    assert {frame: box[0] for frame, box in query.targets.items()} == {1: 120, 2: 60}
    across = read_test(tmp_path, Protocol(other_cameras=True)).queries[0]
    assert (across.gallery.tolist(), list(across.targets)) == ([2, 3], [2])


def test_matlab_boxes_are_clipped_and_do_not_overflow():
    assert mat_corners(np.array([200, 9, 100, 9], np.uint8)).tolist() == [[200, 9, 300, 18]]
    assert mat_corners([-4, 2, 10, 10]).tolist() == [[0, 2, 6, 12]]


def test_cuhk_sysu_labels_the_listed_boxes_and_drops_empty_ones(tmp_path):
    data = read_training([drawn.write_cuhk_sysu(tmp_path)])
    assert identities(data) == [[0, UNLABELLED], [1, 0]]


def test_cuhk_sysu_gives_each_query_its_gallery(tmp_path):
    test = read_test(drawn.write_cuhk_sysu(tmp_path), Protocol())
    [query] = test.queries
    assert test.scenes[query.frame].path.name == "s3.jpg"
    assert [test.scenes[frame].path.name for frame in query.gallery] == ["s4.jpg", "s5.jpg"]
    assert {frame: box.tolist() for frame, box in query.targets.items()} == {1: [60, 16, 86, 80]}
    with pytest.raises(InputError, match=r"TestG50\.mat: missing"):
        read_test(tmp_path, Protocol(gallery_size=50))


def test_a_sites_cameras_share_identities_and_are_searched_across(tmp_path):
    assert identities(read_training([drawn.write_site(tmp_path)]))[3:5] == [[0, 1], [2, 0, 1]]
    test = read_test(tmp_path, Protocol())
    assert not test.held_out
    for query in test.queries:
        assert query.gallery.tolist() == ([4, 5, 6, 7] if query.frame < 4 else [0, 1, 2, 3])


def test_one_camera_is_searched_in_the_other_half_of_each_track(tmp_path):
    test = read_test(drawn.write_site(tmp_path, ["gate"]), Protocol())
    assert {(query.frame, *query.targets) for query in test.queries} == {
        (0, 2, 3),
        (1, 2, 3),
        (2, 0, 1),
        (3, 0, 1),
    }


def test_mot_flags_classes_and_visibility_are_honoured(tmp_path):
    drawn.save(tmp_path / "img1/1.jpg", drawn.frame_of([]))
    (tmp_path / "gt").mkdir()
    rows = ["1,1,1", "1,1,0.3", "1,1,0.1", "0,7,1", "1,3,1", "0,9,1"]
    text = "".join(f"1,{who},{who},5,20,40,{rest}\n" for who, rest in enumerate(rows))
    (tmp_path / "gt/gt.txt").write_text(text)
    objects = read_training([tmp_path]).scenes[0].objects
    assert objects.labels.tolist() == [0, 0, 0, 0, 1]
    assert objects.doubtful.tolist() == [False, False, True, True, False]
    assert objects.identities.tolist() == [0, UNUSABLE, UNUSABLE, UNUSABLE, 1]


def test_a_list_of_names_makes_mot_rows_vehicles_and_leaves_people_open(tmp_path):
    (drawn.write_site(tmp_path) / "labels.txt").write_text("Car\r\n")
    objects = read_training([tmp_path]).scenes[0].objects
    assert objects.sure.labels.tolist() == [1, 1]
    assert objects[objects.doubtful].labels.tolist() == [0]


def test_yolo_folders_hold_out_their_validation_images(tmp_path):
    (tmp_path / "data.yaml").write_text("names: [dog, Bus]")
    for part, rows in {
        "train": "1 0.5 0.5 0.5 0.25\n0 0.1 0.1 0.1 0.1",
        "valid": "1 0 0 1 0 1 .5",
    }.items():
        drawn.save(tmp_path / part / "images/a.jpg", drawn.frame_of([]))
        (tmp_path / part / "labels").mkdir()
        (tmp_path / part / "labels/a.txt").write_text(rows)
    [trained], [tested] = read_training([tmp_path]).scenes, read_test(tmp_path, Protocol()).scenes
    assert trained.objects.sure.boxes.tolist() == [[40, 36, 120, 60]]
    assert tested.objects.sure.boxes.tolist() == [[0, 0, 160, 48]]


def test_sets_trained_on_together_share_no_identity(tmp_path):
    writers = drawn.write_prw, drawn.write_cutouts, drawn.write_labelled
    data = read_training([write(tmp_path / write.__name__) for write in writers])
    assert [(each.identity, each.label, len(each.views)) for each in data.cutouts] == [
        (2, 0, 1),
        (3, 1, 2),
    ]
    assert (identities(data)[-1], data.identities) == ([4, 5], 6)


@pytest.mark.parametrize("name", ["frames/c2s1_03.jpg", "annotations/c2s1_03.jpg.mat"])
def test_a_damaged_file_is_named_before_training(tmp_path, name):
    (drawn.write_prw(tmp_path) / name).write_bytes(b"damaged")
    with pytest.raises(InputError, match=name):
        read_training([tmp_path])


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="no labelled frames; expected PRW"):
        read_training([tmp_path])
    with pytest.raises(InputError, match="no such folder"):
        read_training([tmp_path / "absent"])
    with pytest.raises(InputError, match="no scene"):
        read_training([drawn.write_cutouts(tmp_path)])

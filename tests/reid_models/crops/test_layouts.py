import json
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest

from reid_models.crops.layouts import read_crop_set
from tests.reid_models.toy_crops import make_market, save_picture
from tracker.errors import InputError


def touch(folder, *names, text=""):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def parts(folder):
    """The (identity, camera) of the training crops, the queries and the gallery."""
    found = read_crop_set(folder)
    split = found.splits[0]
    queries, gallery = ([found.test[i] for i in part] for part in (split.queries, split.gallery))
    return [[(c.identity, c.camera) for c in crops] for crops in (found.train, queries, gallery)]


def test_market_drops_junk_and_keeps_distractors(tmp_path):
    touch(tmp_path / "bounding_box_train", "0002_c1s1_000451_03.jpg", "Thumbs.db", "._0002_c1.jpg")
    touch(tmp_path / "query", "0117_c1s1_019576_02.jpg.jpg")
    touch(
        tmp_path / "bounding_box_test", "-1_c3s1_1_0.jpg", "0000_c6s1_1_0.jpg", "0117_c2s1_1_0.jpg"
    )
    assert parts(tmp_path) == [[(2, 1)], [(117, 1)], [(0, 6), (117, 2)]]


def test_an_unzipped_folder_is_entered(tmp_path):
    touch(tmp_path, "Market/bounding_box_train/0002_c1s1_1_0.jpg", "__MACOSX/x")
    assert parts(tmp_path)[0] == [(2, 1)]


def test_cuhk03_np_asks_for_detected_or_labeled(tmp_path):
    touch(
        tmp_path, *(f"{kind}/bounding_box_train/0001_c2_6.png" for kind in ("detected", "labeled"))
    )
    assert parts(tmp_path / "detected")[0] == [(1, 2)]
    with pytest.raises(InputError, match=r"choose .*detected or .*labeled"):
        read_crop_set(tmp_path)


def test_renamed_market_with_json_splits(tmp_path):
    identities = [[["a.jpg"], []], [["b.jpg"], ["c.jpg"]], [["d.jpg"], ["e.jpg"]]]
    touch(tmp_path, "meta.json", text=json.dumps({"identities": identities}))
    split = {"trainval": [1], "query": [2], "gallery": [0, 2]}
    touch(tmp_path, "splits.json", text=json.dumps([split]))
    assert parts(tmp_path) == [[(1, 0), (1, 1)], [(2, 0), (2, 1)], [(0, 0), (2, 0), (2, 1)]]
    test = {"query": [["d.jpg", 2, 0]], "gallery": [["e.jpg", 2, 1]]}
    touch(tmp_path, "test.json", text=json.dumps([test]))
    assert parts(tmp_path) == [[(1, 0), (1, 1)], [(2, 0)], [(2, 1)]]


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize("holder", [list, np.array, lambda items: list(np.array(items, "S"))])
def test_renamed_market_with_a_pickle_leaves_out_multi_query_crops(tmp_path, protocol, holder):
    partitions = {
        "trainval_im_names": holder(["00000202_0004_00000003.jpg"]),
        "test_im_names": holder([f"00000007_000{camera}_00000000.jpg" for camera in (1, 2, 3)]),
        "test_marks": np.array([0, 2, 1]),
    }
    (tmp_path / "partitions.pkl").write_bytes(pickle.dumps(partitions, protocol))
    assert parts(tmp_path) == [[(202, 4)], [(7, 1)], [(7, 3)]]


def test_a_pickle_cannot_run_code(tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "partitions.pkl").write_bytes(pickle.dumps(Toucher()))
    with pytest.raises(InputError, match="refused"):
        read_crop_set(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("images", ["train", "mask_train_v2"])
def test_msmt17_trains_on_train_and_val(tmp_path, images):
    for part, camera in {"train": 12, "val": 4, "query": 1, "gallery": 15}.items():
        line = f"0000/0000_045_{camera:02}_0303morning_0006_2.jpg 0\r\n"
        touch(tmp_path, f"list_{part}.txt", text=line)
    (tmp_path / images).mkdir()
    assert parts(tmp_path) == [[(0, 12), (0, 4)], [(0, 1)], [(0, 15)]]
    assert read_crop_set(tmp_path).train[0].path.parent == tmp_path / images / "0000"


def test_veri_reads_colour_and_type_from_its_gb2312_xml(tmp_path):
    name = "0001_c001_00016450_0.jpg"
    touch(
        tmp_path,
        f"image_train/{name}",
        "image_query/0002_c002_1_0.jpg",
        "image_test/0002_c020_1_0.jpg",
    )
    xml = (
        '<?xml version="1.0" encoding="gb2312" ?><TrainingImages><!-- 车辆 --><Items>'
        f'<Item imageName="{name}" vehicleID="0001" cameraID="c001" colorID="3" typeID="4" />'
        "</Items></TrainingImages>"
    )
    (tmp_path / "train_label.xml").write_bytes(xml.encode("gb2312"))
    assert parts(tmp_path) == [[(1, 1)], [(2, 2)], [(2, 20)]]
    assert [(crop.colour, crop.kind) for crop in read_crop_set(tmp_path).train] == [(3, 4)]


def test_vehicleid_draws_one_gallery_image_for_each_vehicle(tmp_path):
    touch(tmp_path, "train_test_split/train_list.txt", text="0000001 9\n")
    touch(tmp_path, "attribute/model_attr.txt", text="9 105\n")
    listing = "".join(f"{number:07} {number % 3}\n" for number in range(12))
    touch(tmp_path, "train_test_split/test_list_1600.txt", text=listing)
    found = read_crop_set(tmp_path, gallery_size=1600)
    assert (found.train[0].path, found.train[0].kind) == (tmp_path / "image/0000001.jpg", 105)
    assert len(found.splits) == 10
    assert len({tuple(split.gallery) for split in found.splits}) > 1
    for split in found.splits:
        assert [found.test[i].identity for i in split.gallery] == [0, 1, 2]
        assert sorted([*split.queries, *split.gallery]) == list(range(12))


def test_identity_folders_take_cameras_from_subfolders_or_names(tmp_path):
    touch(tmp_path, "Zoë/1_cam2.JPG", "Zoë/c1/1.png", "van 7/img_c01.jpg", "van 7/DSC0001.jpg")
    assert parts(tmp_path)[0] == [(0, 1), (0, 0), (1, -1), (1, 0)]
    assert not read_crop_set(tmp_path).held_out


def test_identity_folders_keep_train_and_test_apart(tmp_path):
    touch(tmp_path, "train/a/1.jpg", "query/b/1.jpg", "gallery/c/1.jpg", "gallery/b/2.jpg")
    train, queries, gallery = ([identity for identity, _ in part] for part in parts(tmp_path))
    assert queries == gallery[:1]
    assert len({*train, *gallery}) == 3


def write_frames(folder, count):
    """The left half's grey level is ten times the frame number."""
    folder.mkdir(parents=True)
    for number in range(1, count + 1):
        frame = np.zeros((32, 64, 3), np.uint8)
        frame[:, :32] = 10 * number
        cv2.imwrite(folder / f"{number:06}.png", frame)


def test_mot_ground_truth_gives_only_visible_identified_boxes(tmp_path):
    write_frames(tmp_path / "train/seq/img1", 4)
    rows = [f"{frame},1,-4,0,20,20,1,1,1" for frame in (1, 2, 4)]
    rows += ["1,2,0,0,20,20,0,1,1", "1,3,0,0,20,20,1,1,0.1", "1,4,0,0,20,20,1,12,1"]
    rows += ["1,5,90,0,20,20,1,1,1", "1,-1,0,0,20,20,1,1,1"]
    touch(tmp_path, "train/seq/gt/gt.txt", text="\n".join(rows))
    crops = read_crop_set(tmp_path).train
    assert [(crop.identity, crop.camera) for crop in crops] == [(0, 0), (0, 0), (0, 1)]
    assert [round(crop.read().mean()) for crop in crops] == [10, 20, 40]
    assert crops[0].read().shape == (20, 16, 3)


@pytest.mark.parametrize(("labels", "identities"), [("truth", 1), (".", 2)])
def test_only_the_cameras_of_a_truth_folder_share_identities(tmp_path, labels, identities):
    write_frames(tmp_path / "gate", 1)
    video = cv2.VideoWriter(tmp_path / "lobby.avi", cv2.VideoWriter.fourcc(*"MJPG"), 5, (64, 32))
    video.write(np.zeros((32, 64, 3), np.uint8))
    video.release()
    touch(tmp_path / labels, "gate.txt", "lobby.txt", text="1,7,0,0,20,20,0.9,-1,-1,-1")
    crops = read_crop_set(tmp_path).train
    assert len({crop.camera for crop in crops}) == 2
    assert len({crop.identity for crop in crops}) == identities


def test_labels_past_the_last_frame_are_an_error(tmp_path):
    write_frames(tmp_path / "gate", 2)
    touch(tmp_path, "gate.txt", text="3,1,0,0,20,20")
    with pytest.raises(InputError, match=r"labels frame 3, but .*gate has only 2"):
        read_crop_set(tmp_path)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([], "no labelled pictures"),
        (["1.jpg"], "has no identity"),
        (["images/00000202_0004_00000003.jpg"], "needs its split files"),
        (["bounding_box_train/holiday.jpg"], "holiday.jpg: expected a name"),
        (["splits.json", "meta.json"], "meta.json: expected JSON"),
        (["partitions.pkl"], "partitions.pkl: expected a pickle"),
        (["list_query.txt"], "list_train.txt: No such file"),
        (["query_info.txt"], "only OIM reads"),
        (["truth/gate.txt"], "no video or folder of frames gate"),
    ],
)
def test_a_wrong_folder_is_named(tmp_path, files, message):
    touch(tmp_path, *files)
    with pytest.raises(InputError, match=message):
        read_crop_set(tmp_path)


def test_a_folder_of_data_sets_is_not_taken_for_identities(tmp_path):
    make_market(tmp_path / "market")
    save_picture(tmp_path / "other/1.jpg")
    with pytest.raises(InputError, match="is not one data set"):
        read_crop_set(tmp_path)

import numpy as np
import pytest
import scipy.io

from reid_models.crops.crop import UNKNOWN, Crop
from reid_models.crops.viewpoints import VIEWPOINTS, with_viewpoints
from tests.reid_models.toy_crops import save_picture
from tracker.errors import InputError


def labelled(folder, *names):
    crops = with_viewpoints([Crop(folder / name, 0) for name in names], folder)
    return [None if crop.viewpoint == UNKNOWN else VIEWPOINTS[crop.viewpoint] for crop in crops]


@pytest.mark.parametrize(
    "text",
    [
        "a/1.jpg,front\nb/1.jpg,rear-side\n",
        "\ufeffMy cars\r\nfile;viewpoint\r\n\r\na\\1.jpg;Front;\r\nb\\1.jpg;Rear Side;\r\n",
        '"./a/1.jpg"\tfront\nb/1.jpg rear_side',
        "viewpoint,file,note\nfront,a/1.jpg,wet\nrear-side,b/1.jpg,\n",
    ],
)
def test_a_table_labels_pictures_by_the_end_of_their_path(tmp_path, text):
    (tmp_path / "viewpoints.csv").write_text(text, encoding="utf-8")
    assert labelled(tmp_path, "x/a/1.jpg", "x/b/1.jpg", "x/c/1.jpg") == ["front", "rear-side", None]


def test_key_point_orientations_fold_left_and_right_together(tmp_path):
    lines = [f"VeRi/image_train/{n}.jpg {'-1 ' * 40}{n}\n" for n in range(8)]
    (tmp_path / "keypoint_train.txt").write_text("".join(lines))
    turned = ["side", "front-side", "rear-side"]
    assert labelled(tmp_path, *(f"{n}.jpg" for n in range(8))) == [
        "front",
        "rear",
        *turned,
        *turned,
    ]


def test_the_authors_files_count_from_0_with_names_and_from_1_without(tmp_path):
    rows = np.array([("a.jpg", 2), ("b.jpg", [])], [("name", "O"), ("viewpoint", "O")])
    scipy.io.savemat(tmp_path / "vehicle_train_label.mat", {"vehicleid_train_label": rows})
    scipy.io.savemat(tmp_path / "query_vp.mat", {"query_vp": [[1], [5]]})
    queries = [save_picture(tmp_path / "image_query" / name) for name in ("c.jpg", "d.jpg")]
    assert labelled(tmp_path, "a.jpg", "b.jpg", *queries) == ["side", None, "front", "rear-side"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.jpg,back", "line 1: expected a picture's name and one of front"),
        ("1.jpg,front\n1.jpg,rear", "line 2: 1.jpg has two viewpoints"),
        ("", "holds no labels"),
    ],
)
def test_a_wrong_label_is_named(tmp_path, text, message):
    (tmp_path / "viewpoints.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        labelled(tmp_path, "1.jpg")


def test_a_damaged_first_line_is_not_taken_for_a_heading(tmp_path):
    (tmp_path / "viewpoints.csv").write_text("a/1.jpg,&nbsp;front!\na/2.jpg,rear\n")
    with pytest.raises(InputError, match="line 1: expected a picture's name"):
        with_viewpoints([], tmp_path)

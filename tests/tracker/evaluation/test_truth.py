import pytest

from tests.tracker.evaluation.made_runs import (
    track,
    write,
    write_cameras,
    write_region,
    write_sequences,
)
from tracker.errors import InputError
from tracker.evaluation.protocols import PLAIN
from tracker.evaluation.truth import read_truth

CLASSED = track(1, [1], extra=(1, 1, 0.5))
UNCLASSED = track(1, [1], extra=(1, -1, -1, -1))
TABLE = [(6, 1, 1, 0, 0, 10, 20, -1, -1), (7, 1, 1, 0, 0, 10, 20, -1, -1)]


def layout(path, *cameras, protocol=None):
    truth = read_truth(path, cameras, protocol)
    return truth.protocol.name, list(truth.cameras), truth.left_out


@pytest.mark.parametrize("part", ["", "train", "train/s", "train/s/gt", "train/s/gt/gt.txt"])
def test_one_sequence_goes_with_the_only_camera_whatever_its_name(tmp_path, part):
    write_sequences(tmp_path / "train", {"s": CLASSED})
    assert layout(tmp_path / part, "img1") == ("mot17", ["img1"], [])


def test_sequences_that_were_not_run_are_left_out(tmp_path):
    write_sequences(tmp_path, {"a": CLASSED, "b": CLASSED})
    assert layout(tmp_path, "b") == ("mot17", ["b"], ["a"])
    with pytest.raises(InputError, match="labels a, b, but the run has img1"):
        layout(tmp_path, "img1")


@pytest.mark.parametrize("rows", [UNCLASSED, track(1, [1], extra=(1, 4.48, 5.5, 0))])
def test_a_sequence_without_classes_is_mot15(tmp_path, rows):
    assert layout(write_sequences(tmp_path, {"a": rows}), "a")[0] == "mot15"


def test_mixed_sequences_need_a_stated_protocol(tmp_path):
    write_sequences(tmp_path, {"a": CLASSED, "b": UNCLASSED})
    with pytest.raises(InputError, match="mixes sequences of mot15 and mot17"):
        layout(tmp_path, "a", "b")
    assert layout(tmp_path, "a", "b", protocol=PLAIN)[0] == "plain"


@pytest.mark.parametrize("part", ["", "train", "train/S01"])
def test_city_flow_folders_are_matched_by_camera_number(tmp_path, part):
    write_sequences(tmp_path / "train/S01", dict.fromkeys(["c001", "c002", "c003"], UNCLASSED))
    assert layout(tmp_path / part, "1", "S01_c002") == ("aicity", ["1", "S01_c002"], ["c003"])


def test_cameras_dressed_as_sequences_are_ambiguous_without_regions(tmp_path):
    write_sequences(tmp_path, {"c001": UNCLASSED, "c002": UNCLASSED})
    (tmp_path / "c001/seqinfo.ini").touch()
    with pytest.raises(InputError, match="choose with --protocol"):
        layout(tmp_path, "c001", "c002")
    write_region(tmp_path / "c001")
    assert layout(tmp_path, "c001", "c002")[0] == "aicity"


def test_a_camera_in_two_subsets_is_ambiguous(tmp_path):
    write_sequences(tmp_path, {"train/S03/c010": UNCLASSED, "validation/S05/c010": UNCLASSED})
    with pytest.raises(InputError, match="name one subset"):
        layout(tmp_path, "c010")


@pytest.mark.parametrize("separator", " ,\t")
def test_ai_citys_file_is_told_from_mot_text(tmp_path, separator):
    file = write(tmp_path / "ground_truth.txt", TABLE, separator)
    write(tmp_path / "requirements.txt", [["pandas"]])
    assert layout(file, "c006", "c007") == ("aicity", ["c006", "c007"], [])
    assert layout(tmp_path, "c006", "c007") == ("aicity", ["c006", "c007"], [])
    assert layout(write(tmp_path / "gt.txt", CLASSED, separator), "c006")[0] == "plain"
    write(tmp_path / "other.txt", TABLE)
    with pytest.raises(InputError, match=r"name one of its files: ground_truth\.txt, other\.txt"):
        layout(tmp_path, "c006", "c007")


@pytest.mark.parametrize("pattern", ["{}.TXT", "{}.csv"])
def test_camera_files_are_found_among_what_systems_leave(tmp_path, pattern):
    write_cameras(tmp_path, {"a": CLASSED, "b": CLASSED}, pattern)
    (tmp_path / "._a.txt").write_bytes(b"\0\5\x16\7")
    (tmp_path / "Thumbs.db").write_bytes(b"\0")
    assert layout(tmp_path, "a", "b") == ("plain", ["a", "b"], [])


def test_camera_files_win_over_a_sequence_kept_beside_them(tmp_path):
    write_sequences(write_cameras(tmp_path, {"a": CLASSED}), {"export": CLASSED})
    assert layout(tmp_path, "a") == ("plain", ["a"], [])

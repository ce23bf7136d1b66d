import cv2
import pytest

from tests.tracker import toys
from tracker.errors import InputError
from tracker.sources.opening import open_source


def write_frames(folder, count=12):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        cv2.imwrite(str(folder / f"{number}.jpg"), toys.picture(size=(100 + number, 50)))


def test_frames_come_in_natural_order_without_the_litter(tmp_path):
    write_frames(tmp_path)
    for litter in ("Thumbs.db", ".DS_Store", "._1.jpg"):
        (tmp_path / litter).write_bytes(b"x")
    source = open_source(tmp_path, fps=4)
    found = [(frame.number, frame.seconds, frame.size[0]) for frame in source.frames()]
    assert found == [(number, (number - 1) / 4, 100 + number) for number in range(1, 13)]
    assert source.report.notes == []


@pytest.mark.parametrize("inside", ["", "img1"])
def test_a_motchallenge_sequence_states_its_rate(tmp_path, inside):
    write_frames(tmp_path / "img1")
    (tmp_path / "seqinfo.ini").write_bytes(b"\xef\xbb\xbf[Sequence]\r\nframeRate=14\r\n")
    assert open_source(tmp_path / inside).fps == 14


def test_a_broken_frame_is_named_and_keeps_its_number(tmp_path):
    write_frames(tmp_path, 3)
    (tmp_path / "2.jpg").write_bytes(b"")
    source = open_source(tmp_path, fps=1)
    assert [frame.number for frame in source.frames()] == [1, 3]
    assert source.report.notes == ["skipped 2.jpg, which is not a readable picture"]


def test_an_assumed_rate_is_noted_and_an_empty_folder_refused(tmp_path):
    with pytest.raises(InputError, match="no readable pictures"):
        open_source(tmp_path)
    write_frames(tmp_path, 1)
    assert "assumed 25" in open_source(tmp_path).report.notes[0]

from pathlib import Path

import pytest

from tracker.errors import InputError
from tracker.sources.listing import list_sources


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "exports [old]"
    (folder / "gate" / "day2").mkdir(parents=True)
    for name in ("10.mp4", "2.MP4", "2.jpg", "._2.mp4", "log.txt", "day2/1.mkv"):
        (folder / "gate" / name).touch()
    return folder


@pytest.mark.parametrize(
    "entries",
    [
        ["gate"],
        ["gate/**/*"],
        ["gate\\*", "gate\\day2"],
        [
            "gate/day2/1.mkv",
            "gate/10.mp4",
            "gate/2.MP4",
            "gate/../gate/day2/../10.mp4",
            "gate/10.mp4",
        ],
    ],
)
def test_a_folder_a_pattern_and_a_list_give_the_videos_once_in_natural_order(folder, entries):
    names = [Path(path).name for path in list_sources(entries, folder)]
    assert names == ["2.MP4", "10.mp4", "1.mkv"]


def test_a_name_with_brackets_is_a_name_before_it_is_a_pattern(folder):
    (folder / "a[1].mp4").touch()
    (folder / "a1.mp4").touch()
    assert list_sources(["a[1].mp4"], folder) == (str(folder / "a[1].mp4"),)


def test_frames_beside_a_video_need_a_choice(folder):
    for number in (5, 6):
        (folder / "gate" / f"{number}.jpg").touch()
    with pytest.raises(InputError, match="both videos and frames; choose with a pattern"):
        list_sources(["gate"], folder)
    assert len(list_sources(["gate/*.jpg"], folder)) == 3


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["gate/*.avi"], "no such file"),
        (["gate/10.mp4", "rtsp://camera.example/1"], "only source"),
        ([], "missing"),
    ],
)
def test_refusals(folder, entries, message):
    with pytest.raises(InputError, match=message):
        list_sources(entries, folder)

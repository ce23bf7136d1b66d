import csv
import shutil
from contextlib import closing

import av
import numpy as np
import pytest

from tests.tracker import toys
from tracker.errors import InputError
from tracker.outputs.drawing import colour_of
from tracker.rerun import associate_again
from tracker.review.handover import write_report
from tracker.review.journey import journey_of
from tracker.store.reader import StoreReader

METRES = "[[0.02, 0, 0], [0, 0.02, 0], [0, 0, 1]]"


def test_a_report_has_each_sighting_with_its_source_and_a_clip(two_views, two_views_run, tmp_path):
    (red,) = toys.ids(two_views_run, "lobby")
    done = toys.run("report", "--run", two_views_run, "--id", red, "--output", tmp_path)
    assert "after leaving gate" in done.stdout
    with (tmp_path / "sightings.csv").open(encoding="utf-8-sig") as file:
        _, lobby = csv.DictReader(file)
    assert lobby["source_file"] == str(two_views.with_name("lobby.mkv"))
    assert (lobby["start_seconds"], lobby["source_seconds"], lobby["source_frame"]) == (
        "10.0",
        "0.0",
        "1",
    )
    page = (tmp_path / "report.html").read_text()
    assert (f'src="{lobby["clip"]}"' in page, "data:image/jpeg" in page, "://" in page) == (
        True,
        True,
        False,
    )
    with av.open(tmp_path / lobby["clip"]) as clip:
        assert clip.streams.video[0].codec_context.name == "h264"
        pictures = [frame.to_ndarray(format="bgr24") for frame in clip.decode()]
    left, top, right, bottom = toys.walker(3).astype(int)
    assert len(pictures) == 60
    assert np.abs(pictures[30][top + 35, left + 20] - np.array(toys.RED)).max() < 20
    edge = pictures[30][bottom - 3 : bottom + 3, (left + right) // 2]
    assert np.abs(edge - np.array(colour_of(red))).max(axis=1).min() < 90


def test_a_hand_off_is_weighed_by_link_ground_and_appearance(two_views_run, tmp_path):
    keys = ["links=[{from: gate, to: lobby, seconds: [1, 5]}]"]
    associate_again(
        two_views_run,
        tmp_path,
        overrides=keys + [f"cameras.{n}.homography={METRES}" for n in (0, 1)],
    )
    with closing(StoreReader(tmp_path / "tracks.db")) as store:
        first, second = journey_of(store, *toys.ids(tmp_path, "lobby")).visits
    left_at, came_at = toys.walker(first.end_seconds, 5), toys.walker(0)
    assert first.hand_off is None
    assert second.hand_off.ground_metres == pytest.approx(
        0.02 * np.hypot(*(left_at - came_at)[:2]), abs=0.1
    )
    assert second.hand_off.gap_seconds == pytest.approx(2.1, abs=0.15)
    assert "within the link's 1 to 5 s" in second.hand_off.in_words
    assert second.hand_off.similarity > 0.9


def test_a_recording_that_is_gone_costs_only_its_clip(two_views, models, tmp_path):
    video = shutil.copy(two_views.with_name("lobby.mkv"), tmp_path / "gone.mkv")
    cameras = [{"name": "<b>lobby</b>", "source": "gone.mkv"}]
    toys.track(toys.write_site(tmp_path, cameras, models=models), tmp_path / "run", "duration=3")
    video.unlink()
    with closing(StoreReader(tmp_path / "run" / "tracks.db")) as store:
        (note,) = write_report(tmp_path / "report", store, journey_of(store, 1), clips=5)
        with pytest.raises(InputError, match="is not empty"):
            write_report(tmp_path / "report", store, journey_of(store, 1), clips=5)
    page = (tmp_path / "report" / "report.html").read_text()
    assert "is not on this machine" in note
    assert (note in page, "&lt;b&gt;lobby" in page, "<b>" in page) == (True, True, False)

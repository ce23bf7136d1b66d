import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import av
import numpy as np
import pytest

from tests.tracker import toys
from tracker.outputs.drawing import colour_of


def test_the_command_writes_every_output(two_views, tmp_path):
    done = toys.run("run", "--sources", two_views, "--video", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Identities: 2 person, 1 vehicle" in done.stdout
    assert "lobby starts at 10 s, from start" in done.stderr
    (folder,) = (tmp_path / "runs").iterdir()
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["frames"], summary["identities"]) == (260, {"person": 2, "vehicle": 1})
    assert summary["provider"] in done.stderr
    (red,) = toys.ids(folder, "lobby")
    assert (folder / "mot/vehicle/lobby.txt").read_text() == ""
    with closing(sqlite3.connect(folder / "tracks.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    with av.open(str(folder / "mosaic.mp4")) as video:
        assert video.streams.video[0].codec_context.name == "h264"
        pictures = [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]
    for half, picture in ((0, pictures[100]), (1, pictures[-20])):
        tile = np.hsplit(picture, 2)[half].astype(int)
        assert (np.abs(tile - colour_of(red)).max(axis=2) < 40).sum() > 200


def test_every_frame_has_its_boxes_under_one_id_across_cameras(two_views_run):
    (red,) = toys.ids(two_views_run, "lobby")
    rows = toys.rows(two_views_run, "gate")
    own = rows[rows[:, 1] == red]
    assert own[:, 0].tolist() == list(range(1, 201))
    expected = np.array([toys.walker(frame / 25, 5)[:2] for frame in range(200)])
    assert np.median(np.abs(own[:, 2:4] - expected)) < 2
    assert len(toys.ids(two_views_run, "gate")) == 2
    assert toys.ids(two_views_run, "lobby", "mot-live") >= {red}


def test_a_replay_is_repeatable(two_views, two_views_run, tmp_path):
    toys.track(two_views, tmp_path)
    for path in two_views_run.glob("mot*/*/*.txt"):
        assert (tmp_path / path.relative_to(two_views_run)).read_text() == path.read_text()


@pytest.mark.parametrize("cut", [2.5, 7.9, 12.3])
def test_a_run_cut_short_has_the_same_live_rows(two_views, two_views_run, tmp_path, cut):
    toys.track(two_views, tmp_path, f"duration={cut}")
    for camera, start, fps in (("gate", 0, 25), ("lobby", 10, 10)):
        whole, short = (toys.rows(run, camera, "mot-live") for run in (two_views_run, tmp_path))
        last = (cut - 0.4 - start) * fps + 1
        assert short[short[:, 0] < last].tolist() == whole[whole[:, 0] < last].tolist()
    assert len(toys.rows(tmp_path, "gate", "mot-live")) > 20


def test_a_class_without_an_embedder_is_tracked_by_motion(two_views, tmp_path):
    summary = toys.track(two_views, tmp_path, "models.vehicle=none", "classes=vehicle")
    assert summary["identities"] == {"vehicle": 1}
    assert len(toys.rows(tmp_path, "gate", label="vehicle")) == 200


def test_someone_keeps_their_id_over_a_long_empty_stretch(models, tmp_path):
    def draw(seconds):
        return toys.picture() if 4 < seconds < 600 else toys.red_alone(seconds)

    times = np.concatenate([np.arange(0, 5, 0.1), np.arange(5, 600, 5), np.arange(600, 605, 0.1)])
    toys.write_video(tmp_path / "a.mkv", draw, times=times)
    toys.track(
        toys.write_site(tmp_path, [{"name": "a", "source": "a.mkv"}], models=models), tmp_path
    )
    assert toys.ids(tmp_path, "a") == {1}
    assert not any(45 < frame < 170 for frame in toys.rows(tmp_path, "a")[:, 0])


def test_a_track_carries_across_files_and_a_change_of_size(models, tmp_path):
    for part, size in enumerate([(320, 240), (640, 480), (320, 240)]):
        toys.write_video(
            tmp_path / f"part{part + 9}.mp4",
            lambda s, p=part, z=size: toys.picture((toys.RED, toys.walker(s + 2 * p)), size=z),
            seconds=2,
        )
    site = toys.write_site(tmp_path, [{"name": "a", "source": "part*.mp4"}], models=models)
    toys.track(site, tmp_path / "run", "models.person=none")
    rows = toys.rows(tmp_path / "run", "a")
    assert rows[:, :2].tolist() == [[frame, 1] for frame in range(1, 151)]
    assert rows[[25, 75, 125], 5] == pytest.approx([70, 140, 70], abs=4)


@pytest.mark.parametrize("stride", [1, 7])
def test_a_file_of_detections_takes_the_detectors_place(models, two_views, tmp_path, stride):
    lines = [f"{n},-1,{n},100,40,70,88.5,-1,-1,-1\n" for n in range(1, 100, stride)]
    (tmp_path / "det.txt").write_text("".join(lines))
    source = str(two_views.parent / "gate.mp4")
    camera = {"name": "a", "source": source, "detections": "det.txt", "class": "vehicle"}
    site = toys.write_site(tmp_path, [camera], models=models | {"detector": "none"})
    assert toys.track(site, tmp_path)["identities"] == {"person": 0, "vehicle": 1}
    rows = toys.rows(tmp_path, "a", label="vehicle")
    assert 95 < len(rows) < 105
    assert rows[:, 2] == pytest.approx(rows[:, 0], abs=1)


@pytest.mark.parametrize("name", ["../../escape", "/tmp/escape", "a\\b", "CON", ".", "Eingang Süd"])
def test_a_name_never_steers_a_path(two_views, tmp_path, name):
    toys.track(two_views, tmp_path / "deep/er/run", f"cameras.0.name='{name}'", "duration=0.2")
    files = [path for path in tmp_path.rglob("*.txt") if path.is_file()]
    assert len(files) == 8
    assert {path.parent.parent.parent for path in files} == {tmp_path / "deep/er/run"}


def test_an_earlier_run_is_replaced_only_on_request_and_nothing_else_is(two_views, tmp_path):
    flags = ["--sources", two_views, "--output", tmp_path, "--duration", 1]
    toys.track(two_views, tmp_path, "cameras.0.name=old", "duration=1")
    (tmp_path / "notes.txt").write_text("mine")
    before = (tmp_path / "tracks.db").read_bytes()
    refused = toys.run("run", *flags)
    assert (refused.returncode, "--overwrite" in refused.stderr) == (2, True)
    assert toys.run("run", *flags, "--overwrite", "--detector", "gone.onnx").returncode == 2
    assert (tmp_path / "tracks.db").read_bytes() == before
    assert toys.run("run", *flags, "--overwrite").returncode == 0
    assert not (tmp_path / "mot/person/old.txt").exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "cameras.1.source=gone.mp4"], "cameras[1].source: "),
        (["--set", "tracking.rte=5"], 'did you mean "rate"?'),
        (["--detector", __file__], "not an ONNX model"),
        (["--classes", "dog"], "invalid choice"),
        (["--serve", "0.0.0.0:0"], "needs a token"),
    ],
)
def test_bad_input_is_one_line_and_status_2_before_any_work(two_views, tmp_path, flags, message):
    done = toys.run("run", "--sources", two_views, *flags, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_replay_is_valid_and_resumes(models, tmp_path, stop):
    toys.write_video(tmp_path / "00.mp4", toys.everyone, seconds=11, fps=6)  # one whole to and fro
    for part in range(1, 25):
        (tmp_path / f"{part:02}.mp4").write_bytes((tmp_path / "00.mp4").read_bytes())
    site = toys.write_site(tmp_path, [{"name": "a", "source": "*.mp4"}], models=models)
    run = tmp_path / "run"
    live = run / "mot-live/person/a.txt"
    with subprocess.Popen(toys.command("run", "--sources", site, "--output", run)) as process:
        while process.poll() is None and not (live.exists() and live.stat().st_size > 10_000):
            time.sleep(0.01)
        process.send_signal(stop)
    if stop == signal.SIGINT:
        summary = json.loads((run / "summary.json").read_text())
        assert (process.returncode, summary["complete"]) == (1, False)
        assert toys.rows(run, "a")[-1, 0] == summary["frames"] < 1650
    changed = toys.run("run", "--sources", site, "--output", run, "--resume", "--classes", "person")
    assert (changed.returncode, "another value for classes" in changed.stderr) == (2, True)
    summary = toys.track(site, run, resume=True)
    assert (summary["frames"], summary["identities"]) == (1650, {"person": 2, "vehicle": 1})
    assert summary["cameras"]["a"]["decoded_frames"] < 1550
    assert len(toys.rows(run, "a")) == 3300
    published = toys.rows(run, "a", "mot-live")[:, :2]
    assert len(np.unique(published, axis=0)) == len(published) > 3250


def test_the_application_never_imports_the_training_stack():
    probe = "import sys, tracker.run, tracker.host; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert "tracker.job" in loaded
    assert not {"torch", "reid_models", "export", "fastapi", "ray"} & set(loaded)


def test_a_run_leaves_no_trace_of_onnxruntimes_telemetry(two_views, tmp_path):
    """It keeps a device ID and a queue of reports in the user's cache."""
    home = tmp_path / "home"
    home.mkdir()
    plain = {"HOME": str(home), "PATH": os.environ["PATH"]}
    done = toys.run("run", "--sources", two_views, "--output", tmp_path / "run", env=plain)
    assert done.returncode == 0
    assert not [path for path in home.rglob("*") if "onnxruntime" in str(path)]

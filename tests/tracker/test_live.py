"""The service against real servers on loopback."""

import shutil
import signal
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import av
import cv2
import httpx
import numpy as np
import pytest

from benchmarks import live
from benchmarks.servers import PASSWORD, free_port, play, wait_for
from benchmarks.service import Service
from tests.tracker import toys
from tracker.inference.detector import Detector

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="FFmpeg is not installed")


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """One whole to and fro of red alone, small and large."""
    folder = tmp_path_factory.mktemp("clips")
    return [
        toys.write_video(
            folder / f"{size[0]}.mp4",
            lambda seconds, size=size: toys.picture((toys.RED, toys.walker(seconds)), size=size),
            seconds=11,
            options={"preset": "ultrafast"},
        )
        for size in (toys.SIZE, (640, 360))
    ]


@pytest.fixture
def flags(models):
    return ["--set", *(f"models.{key}={path}" for key, path in models.items())]


@contextmanager
def http_camera(folder):
    """Serves a folder, and MJPEG at /red, with 10 frames a second, and at /garbage."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path not in ("/red", "/garbage"):
                return super().do_GET()
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=part")
            self.end_headers()
            with suppress(OSError):
                for _ in range(600):
                    body = cv2.imencode(".jpg", toys.red_alone(time.monotonic()))[1].tobytes()
                    body = body if self.path == "/red" else np.random.default_rng(0).bytes(200_000)
                    head = f"--part\r\nContent-Type: image/jpeg\r\nContent-Length: {len(body)}"
                    self.wfile.write(head.encode() + b"\r\n\r\n" + body + b"\r\n")
                    time.sleep(0.1)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_cameras_fail_and_return_unnoticed_by_others_and_no_password_escapes(
    server, clips, models, tmp_path, monkeypatch
):
    monkeypatch.setenv("GATE_PASSWORD", PASSWORD)
    port = free_port()
    with http_camera(tmp_path) as http:
        sources = {
            "gate": server.url("gate", "${GATE_PASSWORD}"),
            "locked": server.url("gate", "Zq/wrong@Xw"),
            "steady": f"{http}/red",
            "garbage": f"{http}/garbage",
        }
        cameras = [{"name": name, "source": source} for name, source in sources.items()]
        site = toys.write_site(tmp_path, cameras, models=models, serve=port, mot=True)
        with Service(site, tmp_path / "run") as run:
            assert "password" in run.wait_for("camera_down", camera="locked")["detail"]
            run.wait_for("camera_down", camera="gate")
            with server.publish(clips[0], ["gate"]):
                seen = run.wait_for("handed_off", camera="gate", from_camera="steady")
                server.popen.send_signal(signal.SIGSTOP)
                run.wait_for("camera_down", camera="gate", detail="no answer in time")
                server.popen.send_signal(signal.SIGCONT)
            run.wait_for("left", camera="gate")
            with server.publish(clips[1], ["gate"]):
                again = run.wait_for("handed_off", 2, camera="gate")
                get = partial(httpx.get, trust_env=False)
                pages = [
                    get(f"http://127.0.0.1:{port}/{p}") for p in ("healthz", "metrics", "events")
                ]
                summary = run.finish()
    assert seen["global_id"] == again["global_id"]
    assert summary["cameras"]["gate"]["reconnects"] >= 1
    assert toys.rows(run.folder, "gate")[-1, 5] == pytest.approx(70 * 360 / 240, abs=6)
    steady = toys.rows(run.folder, "steady")
    assert len(steady) == summary["cameras"]["steady"]["frames"]
    assert [e["kind"] for e in run.published() if e["camera"] == "steady"][:2] == [
        "camera_up",
        "appeared",
    ]
    assert (
        summary["cameras"]["steady"]["reconnects"] == summary["cameras"]["garbage"]["frames"] == 0
    )
    assert pages[0].json()["status"] == "degraded"
    files = [run.log, *(path for path in run.folder.rglob("*") if path.is_file())]
    everything = b"".join([*(f.read_bytes() for f in files), *(page.content for page in pages)])
    for secret in (PASSWORD, quote(PASSWORD, safe=""), "Zq/wrong", "Zq%2Fwrong"):
        assert secret.encode() not in everything


def test_a_restart_keeps_the_id_and_a_second_writer_is_refused(server, clips, flags, tmp_path):
    site, folder = live.rtsp_site(server, tmp_path, ["gate"]), tmp_path / "run"
    with server.publish(clips[0], ["gate"]):
        with Service(site, folder, flags) as run:
            before = run.wait_for("appeared")
            second = toys.run("run", "--sources", site, "--output", folder, "--overwrite", *flags)
            assert (second.returncode, "another run is writing" in second.stderr) == (2, True)
            run.finish()
        assert not (folder / "mot").exists()
        with Service(site, folder, [*flags, "--video"]) as run:
            after = run.wait_for("appeared")
            erased = toys.run("erase", "--run", folder, "--id", after["global_id"])
            summary = run.finish(signal.SIGINT)
    assert (after["global_id"], erased.returncode) == (before["global_id"], 0)
    assert after["time"] > before["time"]
    assert not run.query(f"SELECT * FROM tracklets WHERE global_id = {after['global_id']}")
    with av.open(folder / "mosaic.mp4") as video:
        assert video.streams.video[0].frames > summary["cameras"]["gate"]["looks"]


def test_kills_lose_no_published_event_and_leave_a_sound_store(server, clips, flags, tmp_path):
    figures = live.kills(server, clips[0], tmp_path, flags, count=3)
    assert figures["sound"] == figures["with_every_published_event"] == 3
    assert figures["most_seconds_missing"] <= 2


def test_overload_lowers_every_cameras_rate_alike_and_builds_no_backlog(
    server, clips, models, tmp_path, monkeypatch
):
    detect = Detector.detect
    monkeypatch.setattr("tracker.feeds.merge.core_count", lambda: 1)
    monkeypatch.setattr(Detector, "detect", lambda *given: (time.sleep(0.15), detect(*given))[1])
    names = list("abcd")
    site = live.rtsp_site(server, tmp_path, names)
    with server.publish(clips[0], names):
        time.sleep(1)
        chosen = [f"models.{key}={path}" for key, path in models.items()]
        cameras = toys.track(site, tmp_path / "run", "duration=8", *chosen)["cameras"].values()
    looks = [camera["looks"] for camera in cameras]
    assert 3 < min(looks) <= max(looks) <= min(looks) + 4
    assert all(camera["skipped_looks"] > camera["looks"] for camera in cameras)
    assert all(camera["lag_95_seconds"] <= 3 for camera in cameras)


@needs_ffmpeg
def test_hls_plays_at_its_own_pace(clips, models, tmp_path):
    segments = ["-c", "copy", "-f", "hls", "-hls_time", "2", str(tmp_path / "gate.m3u8")]
    with play(clips[0], segments), http_camera(tmp_path) as http:
        wait_for((tmp_path / "gate.m3u8").exists)
        cameras = [{"name": "gate", "source": f"{http}/gate.m3u8"}]
        site = toys.write_site(tmp_path, cameras, models=models)
        summary = toys.track(site, tmp_path / "run", "duration=7")
    camera = summary["cameras"]["gate"]
    assert (summary["identities"]["person"], camera["dropped_frames"]) == (1, 0)
    assert camera["looks"] > camera["frames"] / 8 > 8


def test_a_file_behind_a_url_is_replayed_whole(two_views, models, tmp_path):
    with http_camera(two_views.parent) as http:
        site = toys.write_site(
            tmp_path, [{"name": "a", "source": f"{http}/lobby.mkv"}], models=models
        )
        assert toys.track(site, tmp_path / "run")["frames"] == 60
        missing = toys.run("run", "--sources", site, "--set", f"cameras.0.source={http}/gone.mp4")
    assert (missing.returncode, "404" in missing.stderr) == (2, True)


def test_a_run_in_which_no_camera_ever_answered_fails(flags, tmp_path):
    source = f"rtsp://127.0.0.1:{free_port()}/gate"
    done = toys.run("run", "--sources", source, "--duration", 1, *flags, cwd=tmp_path)
    assert done.returncode == 1
    assert "camera1 is down: Connection refused" in done.stderr

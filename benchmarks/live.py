"""Live operation over RTSP on loopback. Needs mediamtx and ffmpeg.

lag        4 cameras, then 16: the time from a frame's arrival to its result
accuracy   two cameras' live IDF1 over RTSP, beside that of their replay
return     from a camera's return to its first result
kills      what SIGKILL at random moments loses
"""

import json
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.scenes import parse_flags, write_site
from benchmarks.servers import RtspServer
from benchmarks.service import Service
from tracker.evaluation.mot_text import read_mot
from tracker.evaluation.runs import evaluate

_CHECKS = ("lag", "accuracy", "return", "kills")
_LEAD_SECONDS = 6  # of empty picture, in which the tracker connects


def streamable(video: Path, target: Path, lead_seconds: int = 0) -> Path:
    """As a camera sends it: a keyframe every second, and no reordering."""
    lead = ["-vf", f"tpad=start_duration={lead_seconds}:color=gray"]
    encoding = ["-c:v", "libx264", "-preset", "ultrafast", "-crf", "16", "-g", "25"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *lead, *encoding, target], check=True)
    return target


def rtsp_site(server: RtspServer, folder: Path, names: Sequence[str]) -> Path:
    return write_site(folder / "cams.yaml", [{"name": n, "source": server.url(n)} for n in names])


def lag(
    server: RtspServer, video: Path, folder: Path, flags: list[str], cameras: int, seconds: float
) -> dict[str, Any]:
    names = [f"of{cameras}-{index}" for index in range(cameras)]
    site, timed = rtsp_site(server, folder, names), [*flags, "--duration", str(seconds)]
    with server.publish(video, names), Service(site, folder / f"lag{cameras}", timed) as run:
        figures = list(run.finish(None)["cameras"].values())
    rates = [camera["looks"] / seconds for camera in figures]
    return {
        "cameras": cameras,
        "worst_lag_95_seconds": max(camera["lag_95_seconds"] or np.inf for camera in figures),
        "looks_a_second": [round(min(rates), 2), round(max(rates), 2)],
        **{key: sum(c[key] for c in figures) for key in ("skipped_looks", "dropped_frames")},
    }


def comeback(
    server: RtspServer, video: Path, folder: Path, flags: list[str], outages: Sequence[float]
) -> list[float]:
    """Seconds from the start of the publisher to the first frame tracked, after each outage."""
    waits = []
    with Service(rtsp_site(server, folder, ["back"]), folder / "return", flags) as run:
        for count, outage in enumerate(outages, 1):
            run.wait_for("camera_down", count)
            time.sleep(outage)
            returned = time.monotonic()
            with server.publish(video, ["back"]):
                run.wait_for("camera_up", count)
                waits.append(round(time.monotonic() - returned, 2))
    return waits


def kills(
    server: RtspServer, video: Path, folder: Path, flags: list[str], count: int
) -> dict[str, Any]:
    site, chance = rtsp_site(server, folder, ["one", "two"]), random.Random(0)
    sound = kept = 0
    missing = []
    with server.publish(video, ["one", "two"]):
        for _ in range(count):
            with Service(site, folder / "kills", flags) as run:
                run.wait_for("camera_up", 2)
                time.sleep(chance.uniform(0.5, 4))
                killed = datetime.now(UTC)
            sound += run.query("PRAGMA integrity_check") == [("ok",)]
            stored = set(run.query("SELECT sequence, kind, global_id FROM events"))
            kept += {(e["sequence"], e["kind"], e["global_id"]) for e in run.published()} <= stored
            ((origin, seconds),) = run.query(
                "SELECT value, min(seconds) FROM run, cameras WHERE key = 'origin'"
            )
            missing.append((killed - datetime.fromisoformat(origin)).total_seconds() - seconds)
    return {
        "kills": count,
        "sound": sound,
        "with_every_published_event": kept,
        "most_seconds_missing": round(max(missing), 2),
    }


def accuracy(server: RtspServer, scene: Path, folder: Path, flags: list[str]) -> dict[str, float]:
    videos = sorted(scene.glob("*.mp4"))
    with Service(scene / "cams.yaml", folder / "replay", flags) as run:
        frames = run.finish(None)["cameras"][videos[0].stem]["frames"]
    streams = [streamable(video, folder / video.name, _LEAD_SECONDS) for video in videos]
    site = rtsp_site(server, folder, [video.stem for video in videos])
    with Service(site, folder / "rtsp", [*flags, "--set", "mot=true"]) as run, ExitStack() as stack:
        run.wait_for("camera_down", len(videos))
        for player in [stack.enter_context(server.publish(s, [s.stem], False)) for s in streams]:
            player.popen.wait()
        time.sleep(2)
        cameras = run.finish()["cameras"]
    aligned = folder / "aligned" / "mot" / "person"
    aligned.mkdir(parents=True)
    for name, camera in cameras.items():
        rows = read_mot(run.folder / "mot-live" / "person" / f"{name}.txt")
        rows[:, 0] += frames - camera["frames"]  # the stream and its truth end together
        np.savetxt(aligned / f"{name}.txt", rows[rows[:, 0] > 0], "%g", ",")
    return {
        "replay_live_IDF1": evaluate(folder / "replay", scene / "truth")["live"]["IDF1"],
        "rtsp_live_IDF1": evaluate(folder / "aligned", scene / "truth")["final"]["IDF1"],
    }


def main() -> None:
    given, flags = parse_flags(__doc__, check={"choices": _CHECKS, "required": True})
    scene = given.scenes / "terrace"
    if not (shutil.which("mediamtx") and shutil.which("ffmpeg")):
        sys.exit("this needs mediamtx and ffmpeg on the PATH")
    with TemporaryDirectory() as name, RtspServer(folder := Path(name)) as server:
        if given.check == "accuracy":
            print(json.dumps(accuracy(server, scene, folder, flags)))
            return
        whole = streamable(min(scene.glob("*.mp4")), folder / "whole.mp4")
        video = folder / "busy.mp4"  # the second minute
        subprocess.run(
            ["ffmpeg", "-v", "error", "-ss", "60", "-i", whole, "-c", "copy", video], check=True
        )
        if given.check == "lag":
            for cameras in (4, 16):
                print(json.dumps(lag(server, video, folder, flags, cameras, seconds=40)))
        elif given.check == "return":
            print(json.dumps(comeback(server, video, folder, flags, outages=(0, 1, 3, 8, 20))))
        else:
            print(json.dumps(kills(server, video, folder, flags, count=20)))


if __name__ == "__main__":
    main()

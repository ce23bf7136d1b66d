"""Frames a second and peak memory, beside the peer in the same run.

pairs    two cameras of small and of 1080p video, against the peer on every frame and every third
still    an empty 1080p scene, against decoding it alone (needs ffmpeg)
sixteen  sixteen small cameras, against two
start    seconds from the command to the first published box
"""

import json
import shlex
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av

from benchmarks.scenes import parse_flags, run, write_site
from benchmarks.servers import wait_for
from benchmarks.service import Service

Figures = dict[str, Any]
_CHECKS = ("pairs", "still", "sixteen", "start")


def timed(site: Path, output: Path, flags: list[str]) -> Figures:
    summary = run("run", output, "--sources", site, "--overwrite", *flags)
    return {"fps": round(summary["frames"] / summary["seconds"], 1), "peak_mb": summary["peak_mb"]}


def copies(folder: Path, videos: list[Path]) -> Path:
    cameras = [{"name": index, "source": video} for index, video in enumerate(videos)]
    return write_site(folder / "cams.yaml", cameras)


def pairs(scenes: Path, folder: Path, flags: list[str], peer: str | None) -> Iterator[Figures]:
    sites = {
        "terrace_handoff": scenes / "terrace_handoff/cams.yaml",
        "mot16_09 twice": copies(folder, [scenes / "mot16_09/cam.mp4"] * 2),
    }
    for scene, site in sites.items():
        figures = {"input": scene, **timed(site, folder / "run", flags)}
        for stride in (1, 3) if peer else ():
            command = [*shlex.split(peer or ""), str(site), str(folder), "--stride", str(stride)]
            fps = json.loads(subprocess.check_output(command).splitlines()[-1])["fps"]
            figures[f"peer_stride_{stride}"] = {"fps": fps, "ratio": round(figures["fps"] / fps, 2)}
        yield figures


def still(scenes: Path, folder: Path, flags: list[str]) -> Figures:
    """A frame with nobody in it, under sensor noise, at a camera's bit rate."""
    video = folder / "still.mp4"
    picture = "trim=end_frame=1,scale=1920:1080,loop=-1:1,setpts=N/25/TB,noise=alls=3:allf=t"
    timing = ["-r", "25", "-t", "40"]
    encoding = [*timing, "-preset", "superfast", "-bf", "0", "-g", "50", "-b:v", "4M"]
    source = scenes / "cars_overhead/cam.mp4"
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", source, "-vf", picture, *encoding, video], check=True
    )

    def decode(path: Path) -> int:
        with av.open(path) as container:
            container.streams.video[0].codec_context.thread_count = 1
            return sum(1 for _ in container.decode(video=0))

    started = time.monotonic()
    with ThreadPoolExecutor() as pool:
        decoded = sum(pool.map(decode, [video] * 2)) / (time.monotonic() - started)
    figures = timed(copies(folder, [video] * 2), folder / "run", flags)
    return {**figures, "decoding_fps": round(decoded), "share": round(figures["fps"] / decoded, 2)}


def sixteen(scenes: Path, folder: Path, flags: list[str]) -> Figures:
    """Eight copies of terrace's pair, so that everyone is in up to sixteen views at once."""
    videos, flags = sorted(scenes.glob("terrace/*.mp4")), [*flags, "--duration", "60"]
    two, many = (timed(copies(folder, videos * n), folder / "run", flags) for n in (1, 8))
    return {"two": two, "sixteen": many, "share": round(many["fps"] / two["fps"], 2)}


def start(scenes: Path, folder: Path, flags: list[str]) -> Figures:
    started, published = time.monotonic(), folder / "first" / "mot-live"
    with Service(scenes / "pets/cams.yaml", folder / "first", flags):
        wait_for(lambda: any(path.stat().st_size for path in published.glob("*/*.txt")))
        return {"seconds_to_first_result": round(time.monotonic() - started, 2)}


def main() -> None:
    given, flags = parse_flags(
        __doc__,
        peer={"help": "the command that runs the peer on CAMS_YAML and OUT_DIR, and prints fps"},
        check={"choices": _CHECKS, "nargs": "+", "default": _CHECKS},
    )
    with TemporaryDirectory() as name:
        if "pairs" in given.check:
            for figures in pairs(given.scenes, Path(name), flags, given.peer):
                print(json.dumps(figures), flush=True)
        for check in (still, sixteen, start):
            if check.__name__ in given.check:
                figures = check(given.scenes, Path(name), flags)
                print(json.dumps({"input": check.__name__, **figures}), flush=True)


if __name__ == "__main__":
    main()

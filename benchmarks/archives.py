"""Terrace whole, cut into twelve files a camera, killed halfway and resumed, and associated again.

Needs ffmpeg.
"""

import json
import subprocess
from contextlib import suppress
from pathlib import Path
from sqlite3 import Error
from tempfile import TemporaryDirectory

from benchmarks.scenes import parse_flags, run, write_site
from benchmarks.servers import wait_for
from benchmarks.service import Service
from tracker.evaluation.runs import evaluate

_FILES, _SECONDS = 12, 120


def cut(scene: Path, folder: Path) -> Path:
    """Encoded again, since a file has to start on a keyframe."""
    step = _SECONDS // _FILES
    keyframes = ["-force_key_frames", f"expr:gte(t,n_forced*{step})"]
    encoding = ["-preset", "ultrafast", "-crf", "12", *keyframes]
    parts = ["-f", "segment", "-segment_time", str(step), "-reset_timestamps", "1"]
    cameras = []
    for video in sorted(scene.glob("*.mp4")):
        target = folder / f"{video.stem}_%d.mp4"
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", video, *encoding, *parts, target], check=True
        )
        cameras.append({"name": video.stem, "source": f"{video.stem}_*.mp4"})
    return write_site(folder / "cut.yaml", cameras)


def kill_halfway(site: Path, folder: Path, flags: list[str]) -> None:
    with Service(site, folder, flags) as service:

        def is_halfway() -> bool:
            with suppress(Error):
                return bool(service.query(f"SELECT 1 FROM cameras WHERE seconds > {_SECONDS / 2}"))
            return False

        wait_for(is_halfway, 600)


def main() -> None:
    given, flags = parse_flags(__doc__)
    scene = given.scenes / "terrace"
    site = scene / "cams.yaml"
    with TemporaryDirectory() as name:
        folder = Path(name)
        summaries = {"whole": run("run", folder / "whole", "--sources", site, *flags)}
        summaries["again"] = run("associate", folder / "again", "--run", folder / "whole")
        summaries["cut"] = run("run", folder / "cut", "--sources", cut(scene, folder), *flags)
        kill_halfway(site, folder / "resumed", flags)
        summaries["resumed"] = run("run", folder / "resumed", "--sources", site, "--resume", *flags)
        for kind, summary in summaries.items():
            scores = evaluate(folder / kind, scene / "truth")["final"]
            identical = all(
                (folder / kind / path.relative_to(folder / "whole")).read_bytes()
                == path.read_bytes()
                for path in (folder / "whole").glob("mot*/*/*.txt")
            )
            figures = {"IDF1": scores["IDF1"], "ids": scores["ids"], "identical": identical}
            print(json.dumps({"run": kind, "seconds": summary["seconds"], **figures}))


if __name__ == "__main__":
    main()

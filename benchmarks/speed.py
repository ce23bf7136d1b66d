"""Frames a second and peak memory over two cameras, beside the peer in the same run."""

import json
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scenes import parse_flags, run, write_site


def main() -> None:
    given, flags = parse_flags(
        __doc__,
        peer={
            "help": "the command that runs the peer on CAMS_YAML and OUT_DIR, and prints its fps"
        },
    )
    with TemporaryDirectory() as name:
        folder = Path(name)
        twice = [{"name": each, "source": given.scenes / "mot16_09/cam.mp4"} for each in "ab"]
        sites = {
            "terrace_handoff": given.scenes / "terrace_handoff/cams.yaml",
            "mot16_09 twice": write_site(folder / "twice.yaml", twice),
        }
        for scene, site in sites.items():
            summary = run("run", folder / scene, "--sources", site, *flags)
            fps = summary["frames"] / summary["seconds"]
            figures = {"input": scene, "fps": round(fps, 1), "peak_mb": summary["peak_mb"]}
            if given.peer:
                printed = subprocess.check_output([*shlex.split(given.peer), site, folder / "peer"])
                peer = json.loads(printed.splitlines()[-1])["fps"]
                figures |= {"peer_fps": peer, "ratio": round(fps / peer, 2)}
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()

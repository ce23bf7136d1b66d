"""Runs the tracker's commands on the evaluation scenes, as a user would."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def parse_flags(
    description: str | None, **more: dict[str, Any]
) -> tuple[argparse.Namespace, list[str]]:
    """The benchmark's own flags, and the rest, which are for `tracker.run`."""
    parser = argparse.ArgumentParser(
        description=description,
        epilog="Other flags go to tracker.run.",
        formatter_class=argparse.RawTextHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--scenes", type=Path, required=True, help="holds terrace/, pets/ and so on"
    )
    for name, options in more.items():
        parser.add_argument(f"--{name}", **options)
    return parser.parse_known_args()


def write_site(path: Path, cameras: Sequence[dict[str, Any]]) -> Path:
    path.write_text(json.dumps({"cameras": cameras}, default=lambda each: str(each.absolute())))
    return path


def run(module: str, output: Path, *arguments: str | Path) -> dict[str, Any]:
    """Its summary, with the process's peak memory as `peak_mb`."""
    command = [sys.executable, "-m", f"tracker.{module}", "--output", output, *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read() if process.stderr else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(said.decode())
    summary = json.loads((output / "summary.json").read_text())
    return summary | {"peak_mb": round(usage.ru_maxrss / 1024)}

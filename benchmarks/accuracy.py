"""IDF1 and the count of people on the evaluation scenes, and whether strangers stay apart."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.scenes import parse_flags, run, write_site
from tracker.evaluation.mot_text import ID, read_mot
from tracker.evaluation.runs import evaluate

SCENES = ("terrace", "terrace_handoff", "pets", "mot16_09", "tud_stadtmitte")
_UNRELATED = ("terrace/c0", "pets/cam", "mot16_09/cam", "tud_stadtmitte/cam", "indoor/cam")


def scene_rows(
    scene: Path, folder: Path, flags: Sequence[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The scene's figures, and those with its calibration if it has one."""
    run("run", folder / "plain", "--sources", scene / "cams.yaml", "--classes", "person", *flags)
    yield scene.name, _figures(folder / "plain", scene)
    if (calibrated := scene / "cams-calibrated.yaml").exists():
        run("associate", folder / "calibrated", "--run", folder / "plain", "--sources", calibrated)
        yield f"{scene.name}, calibrated", _figures(folder / "calibrated", scene)


def strangers(scenes: Path, folder: Path, flags: Sequence[str]) -> dict[str, float]:
    """With unrelated scenes as one site: the percentage of boxes whose ID another scene has too."""
    cameras = [
        {"name": name.split("/")[0], "source": scenes / f"{name}.mp4"} for name in _UNRELATED
    ]
    site = write_site(folder / "cams.yaml", cameras)
    run("run", folder, "--sources", site, "--classes", "person", *flags)
    shares = {}
    for stage, name in (("final", "mot"), ("live", "mot-live")):
        ids = [read_mot(path)[:, ID] for path in (folder / name / "person").iterdir()]
        numbers, counts = np.unique(np.concatenate(list(map(np.unique, ids))), return_counts=True)
        shares[stage] = round(100 * np.isin(np.concatenate(ids), numbers[counts > 1]).mean(), 1)
    return shares


def _figures(folder: Path, scene: Path) -> dict[str, Any]:
    scores = evaluate(folder, scene / "truth")
    final = {key: scores["final"][key] for key in ("IDF1", "HOTA", "ids", "true_ids")}
    return {**final, "live_IDF1": scores["live"]["IDF1"]}


def main() -> None:
    given, flags = parse_flags(__doc__)
    for scene in SCENES:
        with TemporaryDirectory() as folder:
            for name, figures in scene_rows(given.scenes / scene, Path(folder), flags):
                print(json.dumps({"scene": name, **figures}), flush=True)
    with TemporaryDirectory() as folder:
        print(json.dumps({"strangers": strangers(given.scenes, Path(folder), flags)}))


if __name__ == "__main__":
    main()

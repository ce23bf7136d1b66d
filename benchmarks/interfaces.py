"""Times what users call besides a plain run, on a usual input and one ten times its size.

update    `Tracker.update` on 1080p frames at 25 a second, with 20 and 200 given people
video     the drawing of `--video`, for 10 s of 2 and 20 cameras
evaluate  `tracker.evaluate`, on terrace's two minutes and on ten times that
loader    the person recipe's loader, on 2,000 and 20,000 crops (needs the train extra)
export    the built-in person embedder, and RRID on ResNet-50 (needs the train extra)
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from benchmarks.scenes import parse_flags, run
from benchmarks.speed import copies
from tracker import Tracker
from tracker.evaluation.mot_text import FRAME, ID, read_mot

Figures = dict[str, Any]
_FPS, _LOOK_EVERY = 25, 4


def seconds_of(module: str, *arguments: str | Path) -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", module, *arguments], check=True, capture_output=True)
    return round(time.monotonic() - started, 2)


def update(scenes: Path, folder: Path, times: int) -> Figures:
    people, random = 20 * times, np.random.default_rng(0)
    clothes = random.integers(0, 256, (people, 3, 1, 3), np.uint8).repeat(33, 1).repeat(40, 2)
    rows, columns = np.divmod(random.permutation(200)[:people], 25)
    spent: list[list[float]] = [[], []]
    with Tracker(["hall"], detector="none", classes="person") as site:
        for number in range(20 * _FPS):
            lefts = 10 + 72 * columns + round(40 + 40 * np.sin(number / _FPS))
            tops, frame = 20 + 130 * rows, np.full((1080, 1920, 3), 90, np.uint8)
            for left, top, figure in zip(lefts, tops, clothes, strict=True):
                frame[top : top + 99, left : left + 40] = figure
            found = np.column_stack([lefts, tops, lefts + 40, tops + 99, [(0.9, 0)] * people])
            looks, started = number % _LOOK_EVERY == 0, time.perf_counter()
            seen = site.update("hall", frame, number / _FPS, found if looks else None)
            spent[looks].append(1000 * (time.perf_counter() - started))
    between, looking = (round(float(np.mean(each)), 2) for each in spent)
    return {"ids": len({s.global_id for s in seen}), "look_ms": looking, "between_ms": between}


def video(scenes: Path, folder: Path, times: int) -> Figures:
    site = copies(folder, sorted(scenes.glob("terrace/*.mp4")) * times)
    plain, drawn = (
        run("run", folder / "run", "--sources", site, "--overwrite", "--duration", "10", *more)
        for more in ([], ["--video"])
    )
    return {"seconds": round(drawn["seconds"] - plain["seconds"], 2), "frames": drawn["frames"]}


def evaluate(scenes: Path, folder: Path, times: int) -> Figures:
    """The result is the truth with its boxes moved a little, and a new ID every ten seconds."""
    for path in scenes.glob("terrace/truth/*.txt"):
        once = read_mot(path)
        rows, turn = np.tile(once, (times, 1)), np.arange(times).repeat(len(once))
        rows[:, FRAME] += turn * once[:, FRAME].max()
        rows[:, ID] += turn * (once[:, ID].max() + 1)
        found = rows.copy()
        found[:, 2:6] += np.random.default_rng(0).normal(0, 2, (len(rows), 4))
        found[:, ID] = rows[:, ID] * 1000 + rows[:, FRAME] // (10 * _FPS) + 1
        for place, table in (
            ("truth", rows),
            ("run/mot/person", found),
            ("run/mot-live/person", found),
        ):
            (folder / place).mkdir(parents=True, exist_ok=True)
            np.savetxt(folder / place / path.name, table[:, :7], "%.7g", ",")
    arguments = ("--run", folder / "run", "--truth", folder / "truth")
    return {"seconds": seconds_of("tracker.evaluate", *arguments)}


def loader(scenes: Path, folder: Path, times: int) -> Figures:
    from reid_models.crops.training_set import read_training_set
    from reid_models.methods.rrid import RRIDRecipe
    from reid_models.recipe_file import load_recipe

    random, recipe = np.random.default_rng(0), load_recipe("person", [])
    assert isinstance(recipe, RRIDRecipe)
    for index in range(2000 * times):
        (folder / f"{index // 10}").mkdir(exist_ok=True)
        blotches = random.integers(0, 256, (32, 16, 3), np.uint8)
        cv2.imwrite(folder / f"{index // 10}/{index}.jpg", cv2.resize(blotches, (64, 128)))
    started = time.monotonic()
    data = read_training_set([folder])
    epoch = data.epoch(recipe.data, data.plan(recipe.data, random))
    ready = time.monotonic()
    crops = sum(len(epoch.load(number, random)["images"]) for number in range(40))
    rate = round(crops / (time.monotonic() - ready))
    return {"seconds_to_first_batch": round(ready - started, 2), "crops_a_second": rate}


def export(scenes: Path, folder: Path, times: int) -> Figures:
    from reid_models.checkpoint import write_checkpoint
    from reid_models.methods.rrid import RRID, RRIDRecipe
    from reid_models.recipe_file import load_recipe

    recipe = load_recipe("person" if times == 1 else "rrid", [])
    assert isinstance(recipe, RRIDRecipe)
    checkpoint, file = folder / "model.safetensors", folder / "model.onnx"
    write_checkpoint(checkpoint, RRID(recipe, {"identities": 10}, pretrained=False))
    seconds = seconds_of("export.to_onnx", checkpoint, "--output", file)
    return {"seconds": seconds, "megabytes": round(file.stat().st_size / 1e6)}


CHECKS: dict[str, Callable[[Path, Path, int], Figures]] = {
    check.__name__: check for check in (update, video, evaluate, loader, export)
}


def main() -> None:
    given, _ = parse_flags(__doc__, check={"choices": CHECKS, "nargs": "+", "default": CHECKS})
    for name in given.check:
        for times in (1, 10):
            with TemporaryDirectory() as folder:
                figures = CHECKS[name](given.scenes, Path(folder), times)
            print(json.dumps({"interface": name, "times": times, **figures}), flush=True)


if __name__ == "__main__":
    main()

"""WILDTRACK's real trajectories through `tracker.Tracker`: seven calibrated cameras at two frames
a second, with the annotated boxes jittered, and no appearance."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np

from tracker import Tracker
from tracker.boxes import Floats, areas, clip, sides
from tracker.evaluation.runs import evaluate

CAMERAS = ("CVLab1", "CVLab2", "CVLab3", "CVLab4", "IDIAP1", "IDIAP2", "IDIAP3")
SIZE, FPS = (1920, 1080), 2
_LEAST_INSIDE = 0.5  # the annotations also give boxes that lie mostly outside the picture


def homography(folder: Path, camera: str) -> list[list[float]]:
    def numbers(file: str, tag: str) -> Floats:
        text = ElementTree.parse(folder / "calibrations" / f"{file}_{camera}.xml").findtext(tag, "")
        return np.array(text.split(), float)

    lens = numbers("intrinsic_zero/intr", "camera_matrix/data").reshape(3, 3)
    rotation = cv2.Rodrigues(numbers("extrinsic/extr", "rvec"))[0]
    metres = numbers("extrinsic/extr", "tvec") / 100
    return np.linalg.inv(lens @ np.column_stack([rotation[:, :2], metres])).tolist()


def annotated(people: list[dict[str, Any]], camera: int) -> tuple[np.ndarray, Floats]:
    """The identities and whole boxes of those whom a camera shows."""
    views = [person["views"][camera] for person in people]
    boxes = np.array([[view[key] for key in ("xmin", "ymin", "xmax", "ymax")] for view in views])
    shown = areas(clip(boxes, SIZE)) > _LEAST_INSIDE * areas(boxes)
    return np.array([person["personID"] for person in people])[shown], boxes[shown].astype(float)


def measure(folder: Path, output: Path, jitter: float, missed: float) -> dict[str, Any]:
    random, blank = np.random.default_rng(0), np.zeros((*SIZE[::-1], 3), np.uint8)
    cameras = [{"name": name, "homography": homography(folder, name)} for name in CAMERAS]
    truth: dict[str, list[Floats]] = {name: [] for name in CAMERAS}
    settings: dict[str, Any] = {"classes": "person", "detector": "none", "person_model": "none"}
    with Tracker(cameras, output=output / "run", **settings) as site:
        for frame, path in enumerate(sorted(folder.glob("annotations_positions/*.json"))):
            people = json.loads(path.read_text())
            for camera, name in enumerate(CAMERAS):
                identities, boxes = annotated(people, camera)
                inside, numbers = clip(boxes, SIZE), np.full(len(boxes), frame + 1)
                rest = np.ones((len(boxes), 3))
                truth[name] += [
                    np.column_stack([numbers, identities, inside[:, :2], sides(inside), rest])
                ]
                boxes += random.normal(0, jitter, boxes.shape) * np.tile(sides(boxes), 2)
                found = np.column_stack([boxes, np.tile([0.9, 0], (len(boxes), 1))])
                site.update(name, blank, frame / FPS, found[random.random(len(found)) >= missed])
    for name, rows in truth.items():
        np.savetxt(output / f"{name}.txt", np.concatenate(rows), "%g", ",")
    scores = evaluate(output / "run", output)
    identities = json.loads((output / "run/summary.json").read_text())["identities"]
    return {"final": scores["final"], "live": scores["live"], "identities": identities["person"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="holds annotations_positions/ and calibrations/")
    add("--jitter", type=float, default=0.04, help="each edge's deviation, as a share of its side")
    add("--missed", type=float, default=0.0, help="the share of boxes that are left out")
    given = parser.parse_args()
    with TemporaryDirectory() as output:
        print(json.dumps(measure(given.folder, Path(output), given.jitter, given.missed)))


if __name__ == "__main__":
    main()

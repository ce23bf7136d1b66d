"""AP50 and CPU time a frame of ONNX detectors, run side by side as the tracker runs them.

python -m benchmarks.methods.oim_detection oim.onnx yolox_nano.onnx --data SCENE [SCENE ...]
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from reid_models.protocol import Protocol
from reid_models.scenes.detection_metric import ap50
from reid_models.scenes.evaluation import LOWEST_SCORE
from reid_models.scenes.layouts import read_test
from reid_models.scenes.scene import Scene
from tracker.errors import run_command
from tracker.inference.detector import Detections, Detector
from tracker.inference.session import open_model


def measure(detectors: Sequence[Detector], scenes: Sequence[Scene]) -> list[str]:
    """The detectors take turns on each frame, so that all meet the same load on the machine."""
    found: list[list[Detections]] = [[] for _ in detectors]
    seconds = np.zeros((len(detectors), len(scenes)))
    for frame, scene in enumerate(scenes):
        image = scene.read()
        for number, detector in enumerate(detectors):
            found[number].append(detector.detect(image, LOWEST_SCORE))
            start = time.process_time()
            detector.detect(image)  # timed at the usual threshold
            seconds[number, frame] = time.process_time() - start
    truth = [scene.objects for scene in scenes]
    return [
        ", ".join(f"{label} {value:.1f}" for label, value in ap50(own, truth).items())
        + f", {1000 * np.median(times):.1f} ms"
        for own, times in zip(found, seconds, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--data", type=Path, nargs="+", required=True, metavar="FOLDER")
    parser.add_argument("--frames", type=int, default=60, help="for each folder, evenly spread")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    detectors = [Detector(open_model(path, "cpu", threads=1)) for path in options.models]
    print("| data |", " | ".join(path.stem for path in options.models), "|")
    for folder in options.data:
        scenes = read_test(folder, Protocol()).scenes
        chosen = np.unique(np.linspace(0, len(scenes) - 1, options.frames).astype(int))
        cells = measure(detectors, [scenes[number] for number in chosen])
        print(f"| {folder.name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    run_command(main)

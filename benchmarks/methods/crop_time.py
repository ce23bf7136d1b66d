"""Milliseconds a crop on one thread, resizing included, for embedders timed turn about.

python -m benchmarks.methods.crop_time person vehicle other.onnx
"""

import argparse
import time

import numpy as np

from tracker.errors import run_command
from tracker.inference.embedder import Embedder
from tracker.inference.session import open_model
from tracker.weights import model_path

ROUNDS = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="ONNX files or built-in names")
    parser.add_argument("--crops", type=int, default=8, help="in one call")
    given = parser.parse_args()
    names, count = given.models, given.crops
    embedders = [Embedder(open_model(model_path(name), "cpu", threads=1)) for name in names]
    crops = list(np.random.default_rng(0).integers(0, 256, (count, 120, 50, 3), dtype=np.uint8))
    seconds = np.empty((ROUNDS, len(names)))
    for turn, place in np.ndindex(seconds.shape):
        start = time.perf_counter()
        embedders[place].embed(crops)
        seconds[turn, place] = time.perf_counter() - start
    for name, median in zip(names, np.median(seconds, axis=0), strict=True):
        print(f"{1000 * median / count:.2f} ms  {name}")


if __name__ == "__main__":
    run_command(main)

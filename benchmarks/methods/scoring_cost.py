"""The time and memory of ranking and scoring, on random vectors at a published set's size.

python -m benchmarks.methods.scoring_cost msmt17 --width 3840
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

from reid_models.crops.comparing import by_cosine
from reid_models.crops.crop import Crop, CropSet
from reid_models.crops.evaluation import score_crops
from reid_models.protocol import Protocol

SIZES = {"market": (3368, 15913, 750, 6), "msmt17": (11659, 82161, 3060, 15)}
"""Queries, gallery, identities and cameras."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=list(SIZES))
    parser.add_argument("--width", type=int, default=256, help="values in a vector")
    options = parser.parse_args()
    queries, gallery, identities, cameras = SIZES[options.set]
    rng = np.random.default_rng(0)
    labels = rng.integers(0, (identities, cameras), (queries + gallery, 2)).tolist()
    crops = [Crop(Path(), identity, camera) for identity, camera in labels]
    found = CropSet.of(options.set, [], crops[:queries], crops[queries:])
    vectors = rng.standard_normal((len(crops), options.width), dtype=np.float32)
    start = time.perf_counter()
    score_crops(found, Protocol(), by_cosine(vectors))
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes.
    print(f"{queries} × {gallery}: {time.perf_counter() - start:.1f} s, {gigabytes:.2f} GB at most")


if __name__ == "__main__":
    main()

"""Small runs and truth, written as files."""

from pathlib import Path

import numpy as np
from PIL import Image


def track(identity, frames, x=0, extra=()):
    """A 10 × 20 box that stands still."""
    return [(frame, identity, x, 0, 10, 20, *extra) for frame in frames]


def write(path: Path, rows, separator=",") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def write_cameras(folder: Path, cameras, pattern="{}.txt") -> Path:
    for name, rows in cameras.items():
        write(folder / pattern.format(name), rows)
    return folder


def write_sequences(folder: Path, sequences) -> Path:
    return write_cameras(folder, sequences, "{}/gt/gt.txt")


def write_run(folder: Path, final, live=None, label="person") -> Path:
    write_cameras(folder / "mot" / label, final)
    write_cameras(folder / "mot-live" / label, live or final)
    return folder


def write_region(folder: Path, dark_from=96, mode="L") -> Path:
    """160 × 48, and black from a column on. JPEG keeps an edge at a multiple of 16 exact."""
    mask = np.full((48, 160), 255, np.uint8)
    mask[:, dark_from:] = 0
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mask).convert(mode).save(folder / "roi.jpg")
    return folder / "roi.jpg"


def spoil(truth: np.ndarray, seed: int) -> np.ndarray:
    """A tracker's output: loose boxes, misses, a new ID every 40 frames for some, false boxes."""
    random = np.random.default_rng(seed)
    rows = truth[random.random(len(truth)) > 0.1, :6]
    rows[:, 2:6] += (random.normal(0, 0.1, (len(rows), 4)) * rows[:, [4, 5, 4, 5]]).round(2)
    rows[:, 1] += 1000 * (rows[:, 0] // 40) * (rows[:, 1] % 3 == 0)
    false = rows[random.random(len(rows)) < 0.05] + [0, 500, 30, 0, 0, 0]
    return np.vstack([rows, false])

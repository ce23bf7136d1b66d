"""Line counts on pets, against the crossings of its ground truth.

The lines are a plain grid over the ground. The truth is counted without the tracker's code: each
time that a foot point changes sides, less the pairs that undo each other within a second.
"""

import json
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.scenes import parse_flags, run, write_site
from tracker.counting.tables import count
from tracker.evaluation.mot_text import BOX, FRAME, ID, read_mot
from tracker.review.selection import Selection
from tracker.store.catalog import Catalog
from tracker.store.reader import StoreReader

SIZE, FPS = (768, 576), 7
LINES = {
    **{f"x={x}": (0, x) for x in (150, 300, 450, 600)},
    **{f"y={y}": (1, y) for y in (250, 325, 400)},
}
"""The axis that each line cuts, and where. `in` is towards higher values."""


def true_crossings(truth: np.ndarray, axis: int, value: int) -> tuple[int, int]:
    ways: list[bool] = []
    for person in np.unique(truth[:, ID]):
        rows = truth[truth[:, ID] == person]
        rows = rows[rows[:, FRAME].argsort()]
        x, y, width, height = rows[:, BOX].T
        past, frames = (x + width / 2, y + height)[axis] > value, rows[:, FRAME]
        kept: list[int] = []
        for step in np.flatnonzero((past[1:] != past[:-1]) & (np.diff(frames) <= FPS)) + 1:
            if kept and frames[step] - frames[kept[-1]] <= FPS:
                kept.pop()
            else:
                kept.append(int(step))
        ways += past[kept].tolist()
    return sum(ways), len(ways) - sum(ways)


def main() -> None:
    given, flags = parse_flags(__doc__)
    scene, (width, height) = given.scenes / "pets", SIZE
    lines = [
        {"name": name, "from": [0, at], "to": [width, at]}
        if axis
        else {"name": name, "from": [at, height], "to": [at, 0]}
        for name, (axis, at) in LINES.items()
    ]
    camera = {"name": "cam", "source": scene / "cam.mp4", "frame_size": SIZE, "lines": lines}
    with TemporaryDirectory() as folder:
        site = write_site(Path(folder, "cams.json"), [camera])
        run("run", Path(folder, "run"), "--sources", site, "--classes", "person", *flags)
        with closing(StoreReader(Path(folder, "run", "tracks.db"), steady=True)) as store:
            counted = count(store, Catalog(), Selection()).lines
    truth, totals = read_mot(scene / "truth" / "cam.txt"), np.zeros(3, int)
    for row in counted:
        came, went = true_crossings(truth, *LINES[row.line])
        print(json.dumps({"line": row.line, "in": [row.in_, came], "out": [row.out, went]}))
        totals += row.in_ + row.out, came + went, abs(row.in_ - came) + abs(row.out - went)
    print(json.dumps(dict(zip(("counted", "true", "summed_errors"), totals.tolist(), strict=True))))


if __name__ == "__main__":
    main()

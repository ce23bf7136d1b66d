"""The AI City Challenge's text: camera, id, frame, x, y, w, h and a world position."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from tracker.boxes import Floats, sides
from tracker.errors import InputError
from tracker.evaluation.mot_text import BOX, FRAME, ID, OPTIONAL, corners, refuse_repeats
from tracker.evaluation.table import Columns, read_table

_COLUMNS: Columns = dict.fromkeys(["camera", "id", "frame", "x", "y", "w", "h"])
_LINE = "%d %d %d %d %d %d %d -1 -1\n"


def is_ai_city(path: Path) -> bool:
    """Its seventh value is a height, where MOTChallenge text has a flag of at most 1."""
    try:
        return bool((read_table(path, _COLUMNS, limit=1)["h"] > 1).any())
    except InputError:
        return False


def read_ai_city(path: Path) -> dict[str, Floats]:
    """MOT rows for each camera, named as the data set names its folders."""
    table = read_table(path, _COLUMNS)
    table.check_boxes()
    refuse_repeats(table, ["camera", "frame", "id"])
    rows = np.column_stack(
        [table[name] for name in ("frame", "id", "x", "y", "w", "h")]
        + [np.full(len(table.rows), value) for value in OPTIONAL.values()]
    )
    cameras = table["camera"]
    return {f"c{number:03.0f}": rows[cameras == number] for number in np.unique(cameras)}


def camera_number(name: str) -> int | None:
    """The last number in a name: 6 for c006, S02_c006 and 6."""
    numbers = re.findall(r"[0-9]{1,9}", name)
    return int(numbers[-1]) if numbers else None


def by_number(names: Iterable[str]) -> dict[int, str]:
    cameras: dict[int, str] = {}
    for name in names:
        if (number := camera_number(name)) is None:
            cause = f'the camera "{name}" has no number in its name'
        elif cameras.setdefault(number, name) != name:
            cause = f'the cameras "{cameras[number]}" and "{name}" are both number {number}'
        else:
            continue
        raise InputError(f"{cause}; AI City numbers its cameras, so name them c001, c002, ...")
    return dict(sorted(cameras.items()))


def in_whole_pixels(rows: Floats) -> Floats:
    """MOT rows with their boxes as they are submitted."""
    boxes, rounded = np.rint(corners(rows)), rows.copy()
    rounded[:, BOX] = np.hstack([boxes[:, :2], sides(boxes)])
    return rounded


def submission(cameras: Mapping[str, Floats]) -> str:
    """Every box, by camera, frame and ID. The challenge does not score world positions."""
    parts = []
    for number, name in by_number(cameras).items():
        rows = in_whole_pixels(cameras[name])
        rows = rows[np.lexsort([rows[:, ID], rows[:, FRAME]])]
        table = np.column_stack([np.full(len(rows), number), rows[:, [ID, FRAME]], rows[:, BOX]])
        parts.append(_LINE * len(table) % tuple(table.ravel().tolist()))
    return "".join(parts)


def multi_camera_only(cameras: Mapping[str, Floats]) -> dict[str, Floats]:
    """Without the IDs that one camera alone has seen, which the truth does not label."""
    seen = np.concatenate([np.unique(rows[:, ID]) for rows in cameras.values()])
    ids, counts = np.unique(seen, return_counts=True)
    return {name: rows[np.isin(rows[:, ID], ids[counts > 1])] for name, rows in cameras.items()}

"""Reads MOTChallenge text: frame, id, x, y, w, h, then optional columns."""

import unicodedata
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import Floats
from tracker.evaluation.table import Columns, Table, read_table

FRAME, ID, FLAG, CLASS, VISIBILITY = 0, 1, 6, 7, 8
BOX = slice(2, 6)
OPTIONAL = {"flag": 1.0, "class": -1.0, "visibility": -1.0}
_COLUMNS: Columns = {**dict.fromkeys(["frame", "id", "x", "y", "w", "h"]), **OPTIONAL}


def read_mot(path: Path) -> Floats:
    """Rows (N, 9): frame, id, x, y, w, h, flag or score (1 if absent), class and visibility (-1).

    Values may be separated by commas, semicolons, tabs or spaces, below an optional header.
    """
    return _read(path).rows


def read_tracks(path: Path) -> Floats:
    """As `read_mot`, for a file in which an ID has one box in a frame."""
    table = _read(path)
    refuse_repeats(table, ["frame", "id"])
    return table.rows


def refuse_repeats(table: Table, key: list[str]) -> None:
    keys = np.column_stack([table[name] for name in key])
    order = np.lexsort(keys.T)
    repeated: NDArray[np.bool] = np.zeros(len(keys), bool)
    repeated[order[1:]] = ~np.diff(keys[order], axis=0).any(axis=1)
    if repeated.any():
        identity, frame = table["id"][repeated][0], table["frame"][repeated][0]
        table.refuse(repeated, f"ID {identity:.0f} appears twice in frame {frame:.0f}")


def corners(rows: Floats) -> Floats:
    """The boxes of MOT rows, as x1, y1, x2, y2."""
    corner, size = rows[:, 2:4], rows[:, 4:6]
    return np.hstack([corner, corner + size])


def camera_name(stem: str) -> str:
    """The camera that a file or folder is named after."""
    # macOS spells the ü of a file name as two characters.
    return unicodedata.normalize("NFC", unquote(stem))


def camera_files(folder: Path, suffix: str = ".txt") -> dict[str, Path]:
    files = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == suffix)
    return {camera_name(path.stem): path for path in files}


def _read(path: Path) -> Table:
    table = read_table(path, _COLUMNS)
    table.check_boxes()
    return table

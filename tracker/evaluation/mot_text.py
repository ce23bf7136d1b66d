"""Reads MOTChallenge text: frame, id, x, y, w, h, then optional columns."""

import math
import re
from pathlib import Path

import numpy as np

from tracker.boxes import Floats
from tracker.errors import InputError

MAX_BYTES = 1 << 30
FRAME, ID, FLAG, CLASS, VISIBILITY = 0, 1, 6, 7, 8
BOX = slice(2, 6)
_DEFAULTS = (1.0, -1.0, -1.0)


def read_mot(path: Path) -> Floats:
    """Rows (N, 9): frame, id, x, y, w, h, flag or score (1 if absent), class and visibility (-1).

    Values may be separated by commas, semicolons, tabs or spaces, below an optional header.
    """
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    rows = np.empty((len(lines), 9))
    count = 0
    for number, line in enumerate(lines, 1):
        fields = _split(line)
        if not any(fields) or fields[0].startswith("#") or (not count and _is_header(fields)):
            continue
        try:
            rows[count] = _parse(fields)
        except ValueError as error:
            raise InputError(f"{path}: line {number}: {error}") from None
        count += 1
    return rows[:count]


def _split(line: str) -> list[str]:
    line = line.replace('"', "").strip(" ,;\t")
    for separator in ";\t":
        if separator in line:  # then a comma can only be a decimal comma
            return line.replace(",", ".").split(separator)
    return line.split(",") if "," in line else line.split()


def _is_header(fields: list[str]) -> bool:
    return len(fields) >= 6 and re.match(r"\W*(frame|fn)", fields[0], re.IGNORECASE) is not None


def _parse(fields: list[str]) -> list[float]:
    if len(fields) < 6:
        raise ValueError(f"expected frame,id,x,y,w,h, but found {len(fields)} values")
    values = [float(field) for field in fields[:9]]
    if not math.isfinite(sum(values)):
        raise ValueError("a value is not a finite number")
    if values[FRAME] % 1 or values[ID] % 1:
        raise ValueError("the frame and the ID should be whole numbers")
    if values[FRAME] < 1:
        raise ValueError(f"frame {values[FRAME]:.0f}: frames count from 1")
    if min(values[4:6]) < 0:
        raise ValueError("a negative width or height; the columns are frame,id,x,y,w,h")
    return [*values, *_DEFAULTS[len(values) - 6 :]]

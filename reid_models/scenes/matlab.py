"""The MATLAB files that person-search data sets keep their labels in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.io import loadmat

from reid_models.crops.label_files import reading
from tracker.boxes import Floats
from tracker.errors import InputError


@contextmanager
def mat_variable(path: Path, *names: str) -> Iterator[Any]:
    """The first of `names` in the file, nested as MATLAB saved it.

    A structure that the caller cannot pick apart is reported as the file's fault.
    """
    if not path.is_file():
        raise InputError(f"{path}: missing from the data set")
    try:
        content = loadmat(path, variable_names=names)
    except Exception as error:  # SciPy raises many kinds for a damaged file
        raise InputError(f"{path}: not a MATLAB file that can be read: {error}") from None
    name = next((name for name in names if name in content), None)
    if name is None:
        raise InputError(f"{path}: holds no variable named {' or '.join(names)}")
    with reading(path, f"{name} as the data set publishes it"):
        yield content[name]


def text(value: Any) -> str:
    """The string inside any depth of one-element cells."""
    while isinstance(value, np.ndarray):
        value = value.item()
    return str(value)


def corners(rectangles: ArrayLike) -> Floats:
    """Rows of x, y, w, h as corners (N, 4). They are often 8-bit, and would overflow if added."""
    boxes = np.asarray(rectangles, np.float32).reshape(-1, 4)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]).clip(min=0)

"""Which way a vehicle faces in each crop. These labels come apart from the data sets."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Literal, get_args

import numpy as np
import scipy.io

from reid_models.crops.crop import UNKNOWN, Crop
from reid_models.crops.label_files import read_rows, reading
from tracker.errors import InputError
from tracker.sources.folder import IMAGE_SUFFIXES

Viewpoint = Literal["front", "rear", "side", "front-side", "rear-side"]
VIEWPOINTS: tuple[Viewpoint, ...] = get_args(Viewpoint)
DEGREES = np.array([0, 180, 90, 45, 135])

FILE_NAMES = (
    "viewpoints.txt",
    "viewpoints.csv",
    "keypoint_train.txt",
    "keypoint_test.txt",
    "veri_train_id_tp_cl_vp.mat",
    "query_vp.mat",
    "test_vp.mat",
    "vehicle_train_label.mat",
)
"""Label files that are read when they lie in the data set's folder."""
# A line of VeRi's key-point files: a name, 20 points, and one of eight orientations.
_KEY_POINT_FIELDS = 42
_FROM_ORIENTATION = dict(zip("01234567", (0, 1, 2, 3, 4, 2, 3, 4), strict=True))
# VAMI's authors list these viewpoints, from 1, in the order of the folder's sorted names.
_UNNAMED = {"query_vp": "image_query", "test_vp": "image_test"}


def with_viewpoints(crops: Sequence[Crop], folder: Path, files: Sequence[Path] = ()) -> list[Crop]:
    """Label the crops from `files`, and from the label files in their `folder`."""
    found = [folder / name for name in FILE_NAMES if (folder / name).is_file()]
    labels: dict[tuple[str, ...], int] = {}
    for path in [*found, *files]:
        labels |= _read_mat(path, folder) if path.suffix == ".mat" else _read_text(path)

    def viewpoint(path: Path) -> int:
        """The label whose name has the most in common with the end of the path."""
        endings = (path.parts[start:] for start in range(len(path.parts)))
        return next((labels[ending] for ending in endings if ending in labels), UNKNOWN)

    return [replace(crop, viewpoint=viewpoint(crop.path.absolute())) for crop in crops]


def nearest_viewpoints(wanted: np.ndarray, available: np.ndarray) -> np.ndarray:
    """For each wanted viewpoint, the place in `available` of the one at the closest angle."""
    return np.abs(DEGREES[wanted][..., None] - DEGREES[available]).argmin(axis=-1)


def _read_text(path: Path) -> dict[tuple[str, ...], int]:
    labels: dict[tuple[str, ...], int] = {}
    for number, fields in read_rows(path):
        paths = [PureWindowsPath(field) for field in fields]  # This splits at either slash.
        names = [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES]
        words = [re.sub(r"[\s_]+", "-", field.lower()) for field in fields]
        views = [index for index, view in enumerate(VIEWPOINTS) if view in words]
        if len(fields) == _KEY_POINT_FIELDS and fields[-1] in _FROM_ORIENTATION:
            labels[paths[0].name,] = _FROM_ORIENTATION[fields[-1]]
        elif len(names) == len(views) == 1:
            if labels.setdefault(names[0].parts[bool(names[0].anchor) :], views[0]) != views[0]:
                raise InputError(f"{path}: line {number}: {names[0].name} has two viewpoints")
        # Anything else above the first label is a heading.
        elif labels or views or any(suffix in " ".join(words) for suffix in IMAGE_SUFFIXES):
            raise InputError(
                f"{path}: line {number}: expected a picture's name and one of "
                + ", ".join(VIEWPOINTS)
            )
    if not labels:
        raise InputError(f"{path}: holds no labels; expected lines such as car7/1.jpg,front")
    return labels


def _read_mat(path: Path, folder: Path) -> dict[tuple[str, ...], int]:
    with reading(path, "a label file of VAMI's authors"), path.open("rb") as file:
        try:
            content = scipy.io.loadmat(file, simplify_cells=True)
        except scipy.io.matlab.MatReadError as error:
            raise ValueError(error) from None
        ((key, table),) = ((key, value) for key, value in content.items() if key[0] != "_")
        if key in _UNNAMED:
            pictures = sorted((folder / _UNNAMED[key]).glob("*.jpg"))
            if len(pictures) != len(table):
                raise InputError(
                    f"{path}: has {len(table)} labels for the {len(pictures)} pictures in "
                    f"{folder / _UNNAMED[key]}"
                )
            return {p.parts[-2:]: int(view) - 1 for p, view in zip(pictures, table, strict=True)}
        return {(row["name"],): int(row["viewpoint"]) for row in table if np.size(row["viewpoint"])}

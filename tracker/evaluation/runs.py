"""Pairs a run's MOT files with a folder of ground truth, and scores them."""

import unicodedata
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.evaluation.metrics import score
from tracker.evaluation.mot_text import FLAG, FRAME, ID, read_mot
from tracker.outputs.folder import STAGES, RunFolder


def evaluate(run: Path, truth: Path, label: str = "person") -> dict[str, Any]:
    """Scores across cameras under `final` and `live`, and the same for each under `cameras`.

    Cameras that have no truth are left out, and named under `unscored`.
    """
    if not truth.is_dir():
        raise InputError(f"{truth}: not a folder; expected one with a <camera>.txt for each camera")
    if not (truth_files := _by_camera(truth)):
        raise InputError(f"{truth}: no .txt files; expected a <camera>.txt for each camera")
    pairs = {}
    expected = {name: _read(path) for name, path in truth_files.items()}
    for stage in STAGES:
        folder = RunFolder(run).mot(stage, label)
        if not (files := _by_camera(folder)):
            raise InputError(
                f"{folder}: no results; is {run} a run that tracked the class {label}?"
            )
        for name in truth_files.keys() - files.keys():
            raise InputError(
                f'{truth_files[name]}: the run has no camera "{name}", only {", ".join(files)}'
            )
        pairs[stage] = {
            name: (rows[rows[:, FLAG] != 0], _read(files[name])) for name, rows in expected.items()
        }
    if not any(len(rows) for rows, _ in pairs["final"].values()):
        raise InputError(
            f"{truth}: no boxes to score against; rows whose seventh value is 0 are ignored"
        )
    overall = {stage: score(list(cameras.values())) for stage, cameras in pairs.items()}
    return {
        **overall,
        "cameras": {
            name: {stage: score([pairs[stage][name]]) for stage in STAGES}
            if len(expected) > 1
            else overall
            for name in expected
        },
        "unscored": [name for name in files if name not in expected],
    }


def _by_camera(folder: Path) -> dict[str, Path]:
    files = sorted(folder.glob("[!.]*.[tT][xX][tT]"))
    # macOS spells the ü of a file name as two characters.
    return {unicodedata.normalize("NFC", unquote(path.stem)): path for path in files}


def _read(path: Path) -> Floats:
    rows = read_mot(path)
    pairs, counts = np.unique(rows[:, [FRAME, ID]], axis=0, return_counts=True)
    for frame, identity in pairs[counts > 1]:
        raise InputError(f"{path}: ID {identity:.0f} appears twice in frame {frame:.0f}")
    return rows

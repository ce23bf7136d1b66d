"""Reads what runs reported."""

import json
from collections.abc import Sequence
from pathlib import Path

from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.evaluation.mot_text import ID, camera_files, camera_name, read_tracks
from tracker.outputs.folder import RunFolder, Stage, file_stem


def read_results(runs: Sequence[Path], stage: Stage, label: str) -> dict[str, Floats]:
    """MOT rows for each camera. A later run's IDs are raised above those of the earlier ones."""
    cameras: dict[str, Floats] = {}
    for run in runs:
        folder = RunFolder(run).mot(stage, label)
        if not run.is_dir():
            raise InputError(f"{run}: not a folder; expected the output of tracker.run")
        if not (files := camera_files(folder)):
            raise InputError(
                f"{folder}: no results; is {run} a run that tracked the class {label}?"
            )
        highest = max((rows[:, ID].max(initial=0) for rows in cameras.values()), default=0)
        for name, path in files.items():
            if name in cameras:
                raise InputError(f'{run}: an earlier run has a camera "{name}" too')
            cameras[name] = read_tracks(path)
            cameras[name][:, ID] += highest
    return cameras


def frames_covered(runs: Sequence[Path]) -> dict[str, int]:
    """For each camera of the runs that have a summary. A run that was killed has none."""
    frames = {}
    for path in filter(Path.is_file, (RunFolder(run).summary for run in runs)):
        try:
            for name, camera in json.loads(path.read_bytes()).get("cameras", {}).items():
                frames[camera_name(file_stem(name))] = int(camera["frames"])
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path}: damaged; remove it to score without it") from None
    return frames

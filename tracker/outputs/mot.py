"""Writes MOTChallenge text: one file for each class and camera."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tracker.boxes import sides
from tracker.inference.metadata import LABELS
from tracker.outputs.folder import RunFolder, Stage, file_stem
from tracker.settings import Settings
from tracker.store.reader import StoreReader

_LINE = "%d,%d,%.2f,%.2f,%.2f,%.2f,%.3f,-1,-1,-1\n"
_TAIL_BYTES = 16 << 20  # far more than a camera publishes between two commits


class MotWriter:
    """Files are opened only to append, so that a large site needs no open file per camera.

    They start empty, but for the rows of each camera's first `kept_frames`.
    """

    def __init__(
        self, folder: RunFolder, stage: Stage, settings: Settings, kept_frames: Sequence[int] = ()
    ) -> None:
        self._paths: dict[tuple[int, int], Path] = {}
        for label in settings.classes:
            folder.mot(stage, label).mkdir(parents=True, exist_ok=True)
            for camera, name in enumerate(settings.names):
                path = folder.mot(stage, label) / f"{file_stem(name)}.txt"
                path.touch()
                _cut_after(path, kept_frames[camera] if kept_frames else 0)
                self._paths[LABELS.index(label), camera] = path

    def write(self, camera: int, rows: np.ndarray) -> None:
        """Append `ROW` records."""
        for label in set(rows["label"].tolist()):
            own = rows[rows["label"] == label]
            boxes = own["box"]
            table = np.column_stack(
                [own["frame"], own["identity"], boxes[:, :2], sides(boxes), own["score"]]
            )
            with self._paths[label, camera].open("ab") as file:
                file.write((_LINE * len(table) % tuple(table.ravel().tolist())).encode())


def write_final(folder: RunFolder, settings: Settings, store: StoreReader) -> None:
    writer = MotWriter(folder, "final", settings)
    for camera, name in enumerate(settings.names):
        for rows in store.final_rows(name):
            writer.write(camera, rows)


def _cut_after(path: Path, frame: int) -> None:
    """Remove the rows of later frames, and one that a kill cut short."""
    with path.open("r+b") as file:
        if start := file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0) if frame else 0):
            start += len(file.readline())
        while (line := file.readline()).endswith(b"\n") and int(line.partition(b",")[0]) <= frame:
            start += len(line)
        file.truncate(start)

"""The newest published boxes of each camera, for whoever asks from another thread."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tracker.association.ground import to_ground
from tracker.boxes import Size, rescale
from tracker.inference.metadata import LABELS
from tracker.outputs.figures import CameraFigures
from tracker.settings import Settings
from tracker.settings.camera import Camera

Listener = Callable[[np.ndarray, np.ndarray, Size], None]
"""Is told what `Positions.show` is, for one camera."""


class Positions:
    def __init__(self, settings: Settings, figures: Sequence[CameraFigures]) -> None:
        self.listeners: dict[int, Listener] = {}
        self._figures = figures
        self._cameras = settings.cameras
        self._latest: dict[int, tuple[np.void, np.ndarray, Size]] = {}

    def show(self, camera: int, frames: np.ndarray, rows: np.ndarray, size: Size) -> None:
        """`FRAME` and `ROW` records. `size` is that of the camera's first frame."""
        self._latest[camera] = frames[-1], rows, size
        if listen := self.listeners.get(camera):
            listen(frames, rows, size)

    def present(self) -> list[dict[str, Any]]:
        """As docs/events.md describes."""
        return [
            describe(self._cameras[i], frame, rows if self._figures[i].up else rows[:0], size)
            for i, (frame, rows, size) in sorted(self._latest.items())
        ]


def describe(camera: Camera, frame: np.void, rows: np.ndarray, size: Size) -> dict[str, Any]:
    """One frame's share of some `ROW` records. `size` is that of the camera's first frame."""
    rows = rows[rows["frame"] == frame["number"]]
    places: list[list[float] | None] = [None] * len(rows)
    if camera.calibrated:
        boxes = rescale(rows["box"], frame["size"], size)
        points, depths = to_ground(camera.homography_at(size), boxes, size)
        places = [
            point if np.isfinite(depth) else None
            for point, depth in zip(points.round(2).tolist(), depths, strict=True)
        ]
    return {
        "camera": camera.name,
        "frame": int(frame["number"]),
        "seconds": round(float(frame["seconds"]), 3),
        "size": frame["size"].tolist(),
        "objects": [
            {
                "global_id": int(row["identity"]),
                "class": LABELS[row["label"]],
                "box": row["box"].round(1).tolist(),
                "ground": place,
            }
            for row, place in zip(rows, places, strict=True)
        ],
    }

"""The newest published boxes of each camera, for whoever asks from another thread."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tracker.association.ground import to_ground
from tracker.boxes import Size, rescale
from tracker.inference.metadata import LABELS
from tracker.outputs.figures import CameraFigures
from tracker.settings import Settings


class Positions:
    def __init__(self, settings: Settings, figures: Sequence[CameraFigures]) -> None:
        self._figures = figures
        self._cameras = settings.cameras
        self._latest: dict[int, tuple[np.void, np.ndarray, Size]] = {}

    def show(self, camera: int, frame: np.void, rows: np.ndarray, size: Size) -> None:
        """`size` is that of the camera's first frame, which its homography refers to."""
        self._latest[camera] = frame, rows, size

    def present(self) -> list[dict[str, Any]]:
        """As docs/events.md describes."""
        return [self._describe(camera, *shown) for camera, shown in sorted(self._latest.items())]

    def _describe(self, index: int, frame: np.void, rows: np.ndarray, size: Size) -> dict[str, Any]:
        camera = self._cameras[index]
        rows = rows[(rows["frame"] == frame["number"]) & self._figures[index].up]
        places: list[list[float] | None] = [None] * len(rows)
        if camera.homography:
            boxes = rescale(rows["box"], frame["size"], size)
            points, depths = to_ground(np.array(camera.homography), boxes, size)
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

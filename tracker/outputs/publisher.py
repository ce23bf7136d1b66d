"""Publishes each frame's boxes once, just before its allowance of later video runs out."""

import heapq
from collections.abc import Callable

import numpy as np

from tracker.outputs.mot import MotWriter
from tracker.tracking.camera import PUBLISH_LAG_SECONDS
from tracker.tracking.updates import CameraUpdate


class Publisher:
    """`rows` gives a camera's `ROW` records for some of its frames, as they are known now."""

    def __init__(self, writer: MotWriter, rows: Callable[[int, np.ndarray], np.ndarray]) -> None:
        self._writer = writer
        self._rows = rows
        self._waiting: dict[int, np.ndarray] = {}
        self._oldest: list[tuple[float, int]] = []

    def add(self, update: CameraUpdate) -> None:
        if update.camera in self._waiting:
            self._waiting[update.camera] = np.concatenate(
                [self._waiting[update.camera], update.frames]
            )
        else:
            self._wait(update.camera, update.frames)

    def advance(self, seconds: float) -> None:
        """Publish every frame that must not be affected by what happens at `seconds`."""
        due = seconds - PUBLISH_LAG_SECONDS
        while self._oldest and self._oldest[0][0] < due:
            _, camera = heapq.heappop(self._oldest)
            frames = self._waiting.pop(camera)
            count = np.searchsorted(frames["seconds"], due)
            self._writer.write(camera, self._rows(camera, frames[:count]))
            self._wait(camera, frames[count:])

    def _wait(self, camera: int, frames: np.ndarray) -> None:
        if len(frames):
            self._waiting[camera] = frames
            heapq.heappush(self._oldest, (float(frames["seconds"][0]), camera))

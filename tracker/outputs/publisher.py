"""Publishes each frame's boxes once, just before its allowance of later video runs out."""

import heapq
from collections.abc import Callable

import numpy as np

from tracker.tracking.updates import CameraUpdate, joined


class Publisher:
    """Calls `publish` with a camera and its `FRAME` records that are due."""

    def __init__(self, publish: Callable[[int, np.ndarray], None], lag_seconds: float) -> None:
        self._publish = publish
        self._lag_seconds = lag_seconds
        self._waiting: dict[int, np.ndarray] = {}
        self._oldest: list[tuple[float, int]] = []

    def add(self, update: CameraUpdate) -> None:
        if update.camera in self._waiting:
            self._waiting[update.camera] = joined([self._waiting[update.camera], update.frames])
        else:
            self._wait(update.camera, update.frames)

    def advance(self, seconds: float) -> None:
        """Publish every frame that must not be affected by what happens at `seconds`."""
        due = seconds - self._lag_seconds
        while self._oldest and self._oldest[0][0] < due:
            _, camera = heapq.heappop(self._oldest)
            frames = self._waiting.pop(camera)
            count = np.searchsorted(frames["seconds"], due)
            self._publish(camera, frames[:count])
            self._wait(camera, frames[count:])

    def _wait(self, camera: int, frames: np.ndarray) -> None:
        if len(frames):
            self._waiting[camera] = frames
            heapq.heappush(self._oldest, (float(frames["seconds"][0]), camera))

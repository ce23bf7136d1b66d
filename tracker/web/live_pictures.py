"""Pairs a live camera's pictures with the boxes published for them, while someone watches."""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass

import numpy as np

from tracker.boxes import Image, Size
from tracker.sources.frame import Frame
from tracker.sources.sampling import HELD, Sampler

WATCHED_SECONDS = 3.0
"""How long after a request pictures are still taken."""
_FIRST_WAIT_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Shot:
    image: Image
    frame: np.void
    rows: np.ndarray
    first_size: Size


class LivePictures:
    def __init__(self) -> None:
        self._held: deque[tuple[int, Image]] = deque(maxlen=HELD)
        self._shot: Shot | None = None
        self._ready = threading.Event()
        self._asked, self._sampler = -math.inf, Sampler()

    @property
    def wanted(self) -> bool:
        return time.monotonic() - self._asked <= WATCHED_SECONDS

    def watch(self, frame: Frame) -> None:
        """In the camera's thread, the only one that may convert its frames."""
        if not self.wanted:
            if self._held:
                self._forget()
        elif (image := self._sampler.image_if_due(frame)) is not None:
            self._held.append((frame.number, image))

    def show(self, frames: np.ndarray, rows: np.ndarray, first_size: Size) -> None:
        """In the site's thread, with what it publishes."""
        for number, image in list(self._held):
            for frame in frames[frames["number"] == number]:
                self._shot = Shot(image, frame, rows, first_size)
                self._ready.set()

    def latest(self) -> Shot | None:
        if not self.wanted:
            self._forget()
        self._asked = time.monotonic()
        self._ready.wait(_FIRST_WAIT_SECONDS)
        return self._shot

    def _forget(self) -> None:
        self._ready.clear()
        self._held.clear()
        self._shot = None

"""Small pictures of a live camera, which leave their machine only while something watches."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.boxes import Image, Size
from tracker.pictures import to_jpeg
from tracker.sources.frame import Frame

_STEP_SECONDS = 0.15
_ROOM = (960, 960)
_HELD = 8


@dataclass(frozen=True, slots=True)
class Preview:
    camera: int
    number: int
    seconds: float
    size: Size
    jpeg: bytes

    def frame(self) -> Frame:
        return Frame(self.number, self.seconds, self.size, self._decode)

    def _decode(self) -> Image:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR))


class Previews:
    def __init__(self, camera: int) -> None:
        self.wanted = False
        self._camera, self._taken = camera, -math.inf
        self._held: deque[Preview] = deque(maxlen=_HELD)

    def watch(self, frame: Frame) -> None:
        due = self.wanted and frame.seconds - self._taken >= _STEP_SECONDS and not frame.stale
        if due and (image := frame.image()) is not None:
            self._taken, jpeg = frame.seconds, to_jpeg(image, _ROOM)
            self._held.append(Preview(self._camera, frame.number, frame.seconds, frame.size, jpeg))

    def take(self) -> list[Preview]:
        return [self._held.popleft() for _ in range(len(self._held))]

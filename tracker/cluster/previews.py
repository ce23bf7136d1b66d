"""Small pictures of a live camera, which leave their machine only while something watches."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.boxes import Image, Size
from tracker.pictures import to_jpeg
from tracker.sources.frame import Frame
from tracker.sources.sampling import HELD, Sampler

_ROOM = (960, 960)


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
        self._camera, self._sampler = camera, Sampler()
        self._held: deque[Preview] = deque(maxlen=HELD)

    def watch(self, frame: Frame) -> None:
        if self.wanted and (image := self._sampler.image_if_due(frame)) is not None:
            jpeg = to_jpeg(image, _ROOM)
            self._held.append(Preview(self._camera, frame.number, frame.seconds, frame.size, jpeg))

    def take(self) -> list[Preview]:
        return [self._held.popleft() for _ in range(len(self._held))]

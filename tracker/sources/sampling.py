"""Takes a few pictures a second from a live camera, for someone to watch."""

import math

from tracker.boxes import Image
from tracker.sources.frame import Frame

HELD = 8
"""How many to keep: enough to outlast the wait for their boxes."""
_STEP_SECONDS = 0.15


class Sampler:
    def __init__(self) -> None:
        self._taken = -math.inf

    def image_if_due(self, frame: Frame) -> Image | None:
        if frame.stale or frame.seconds - self._taken < _STEP_SECONDS:
            return None
        if (image := frame.image()) is not None:
            self._taken = frame.seconds
        return image

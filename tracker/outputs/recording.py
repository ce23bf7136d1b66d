"""A small copy of a live camera's pictures, which cannot be read again when the mosaic is drawn."""

import threading
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tracker.boxes import Size, size_of
from tracker.outputs.h264 import H264File
from tracker.outputs.mosaic import Footage
from tracker.pictures import shrunk_size
from tracker.sources.frame import ASSUMED_FPS, Frame
from tracker.sources.opening import open_source

_MAX_SIZE = (960, 960)
_LEAST_STEP_SECONDS = 0.005


class Recording:
    wanted = True

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sizes: list[tuple[float, Size]] = []
        """Of the camera's own frames, each from a time on."""
        self._seconds = -float("inf")
        self._file: H264File | None = None
        self._closed = False
        self._lock = threading.Lock()

    def watch(self, frame: Frame) -> None:
        with self._lock:
            crowded = frame.seconds - self._seconds < _LEAST_STEP_SECONDS
            if self._closed or crowded or frame.stale or (image := frame.image()) is None:
                return
            if self._file is None:
                self.path.touch(mode=0o600)
                small = shrunk_size(size_of(image), _MAX_SIZE)
                self._file = H264File(self.path, small, ASSUMED_FPS)
            if not self._sizes or self._sizes[-1][1] != frame.size:
                self._sizes.append((frame.seconds, frame.size))
            self._seconds = frame.seconds
            self._file.write(image, frame.seconds - self._sizes[0][0])

    def close(self) -> None:
        with self._lock:
            if self._file and not self._closed:
                self._file.close()
            self._closed = True

    def footage(self, name: str) -> Footage | None:
        return Footage(name, self._frames(), ASSUMED_FPS, float("inf")) if self._sizes else None

    def _frames(self) -> Generator[Frame, None, None]:
        with closing(open_source(self.path)) as source:
            for frame in source.frames():
                seconds = self._sizes[0][0] + frame.seconds
                sizes = (size for since, size in reversed(self._sizes) if since <= seconds + 1e-3)
                yield replace(frame, seconds=seconds, size=next(sizes))

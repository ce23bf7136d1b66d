"""A small copy of a live camera's pictures. They cannot be read twice, and the mosaic is drawn last."""

import threading
from pathlib import Path

from tracker.boxes import Size, size_of
from tracker.outputs.h264 import H264File
from tracker.outputs.mosaic import fitted
from tracker.sources.frame import Frame

_MAX_SIZE = (960, 960)


class Recording:
    def __init__(self, path: Path, fps: float) -> None:
        self.path = path
        self.size: Size | None = None
        """Of the camera's own frames."""
        self._fps = fps
        self._file: H264File | None = None
        self._closed = False
        self._lock = threading.Lock()

    def add(self, frame: Frame) -> None:
        with self._lock:
            if self._closed or (image := frame.image()) is None:
                return
            if self._file is None:
                self.path.touch(mode=0o600)
                small = min(size_of(image), fitted(size_of(image), _MAX_SIZE))
                self._file, self.size = H264File(self.path, small, self._fps), frame.size
            self._file.write(image, frame.seconds)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._file:
                self._file.close()

"""Writes pictures to an H.264 file that ordinary players open."""

from fractions import Fraction
from pathlib import Path

import av
import cv2

from tracker.boxes import Image, Size

_TIME_BASE = Fraction(1, 90_000)


class H264File:
    """Pictures of any size are resized to `size`, rounded down to even sides."""

    def __init__(self, path: Path, size: Size, fps: float) -> None:
        self._size = max(size[0] // 2 * 2, 2), max(size[1] // 2 * 2, 2)
        self._container = av.open(path, "w")
        self._stream = self._container.add_stream(
            "libx264", Fraction(fps).limit_denominator(10_000), {"preset": "veryfast", "crf": "23"}
        )
        codec = self._stream.codec_context
        codec.width, codec.height = self._size
        codec.pix_fmt, codec.time_base = "yuv420p", _TIME_BASE

    def write(self, image: Image, seconds: float) -> None:
        frame = av.VideoFrame.from_ndarray(cv2.resize(image, self._size), "bgr24")  # type: ignore[arg-type]
        frame.pts, frame.time_base = round(seconds / _TIME_BASE), _TIME_BASE
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode(None))
        self._container.close()

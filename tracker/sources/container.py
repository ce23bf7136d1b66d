"""Opens a file, a URL or a device in PyAV, whose own errors hold passwords and must not escape."""

import sys
import warnings
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.codec.hwaccel import HWAccel, HWDevice, hwdevices_available
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from tracker.boxes import Image
from tracker.errors import InputError
from tracker.sources.address import expand, is_device, redact
from tracker.sources.frame import ASSUMED_FPS, MAX_PIXELS, Frame, check_size

WRONG_LOGIN = "wrong user name or password"
_MAX_FPS = 1000
_PLANAR_BYTES = {"nv12", "gray", *(f"yuv{j}{k}p" for j in ("", "j") for k in (420, 422, 444))}
_STREAM_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "fpsprobesize": "0",
    "live_start_index": "-1",
    "tls_verify": "1",
}
# Each protocol uses only some of them.
warnings.filterwarnings("ignore", category=av.UnusedOptionWarning, module=__name__)


class OpeningError(InputError):
    def __init__(self, source: Path | str, cause: str) -> None:
        super().__init__(f"{redact(str(source))}: {cause}")
        self.cause = cause


class Video:
    """An open container and its video stream. `source` is text for a URL or a device.

    `hardware` is the type of device that decodes, for the codecs that it can.
    """

    def __init__(
        self, source: Path | str, timeout: float | tuple[float, float], hardware: str | None = None
    ) -> None:
        self.container = _open(source, timeout, hardware)
        try:
            self.stream = _video_stream(self.container, source)
        except InputError:
            self.container.close()
            raise
        self.codec = self.stream.codec_context
        self.codec.options = {"max_pixels": str(MAX_PIXELS)}
        self.codec.thread_count = 1  # cameras already run side by side
        self.format: str = self.container.format.name
        self.time_base = float(self.stream.time_base or 0)
        rates = (
            float(each) for each in (self.stream.guessed_rate, self.stream.average_rate) if each
        )
        self.fps = next((rate for rate in rates if rate < _MAX_FPS), ASSUMED_FPS)
        self._aspect = min(max(float(self.stream.sample_aspect_ratio or 1), 0.25), 4)
        self._reformatter = VideoReformatter()

    def frame(self, picture: av.VideoFrame, number: int, seconds: float) -> Frame:
        turns = round(picture.rotation / 90) % 4
        size = (picture.height, picture.width) if turns % 2 else (picture.width, picture.height)
        plane = partial(_first_plane, picture) if picture.format.name in _PLANAR_BYTES else None
        image = partial(self._convert, picture, turns)
        return Frame(number, seconds, size, image, brightness=plane)

    def close(self) -> None:
        self.container.close()

    def _convert(self, picture: av.VideoFrame, turns: int) -> Image:
        width = max(round(picture.width * self._aspect), 1)
        converted = self._reformatter.reformat(picture, width=width, format="bgr24", threads=1)
        return np.ascontiguousarray(np.rot90(converted.to_ndarray(), turns), np.uint8)


def _first_plane(picture: av.VideoFrame) -> Image:
    plane = picture.planes[0]
    return np.ndarray(
        (plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1)
    )


def check_hardware(kind: str) -> None:
    if kind not in (known := hwdevices_available()):
        raise InputError(f"should be one that this FFmpeg has: {', '.join(known)}")
    try:
        HWDevice(kind)
    except av.FFmpegError as error:
        raise InputError(f"no {kind} device can be used: {error.strerror}") from None


def cause_of(error: av.FFmpegError) -> str:
    if isinstance(error, av.HTTPUnauthorizedError):
        return WRONG_LOGIN
    return "no answer in time" if isinstance(error, av.ExitError) else str(error.strerror)


def _open(
    source: Path | str, timeout: float | tuple[float, float], hardware: str | None
) -> InputContainer:
    target, layout, options = source, None, {}
    if isinstance(source, str) and is_device(source):
        target, layout = _device(source)
    elif isinstance(source, str):
        target, options = expand(source), dict(_STREAM_OPTIONS)
    try:
        return av.open(
            target,
            "r",
            layout,
            container_options=options,
            hwaccel=HWAccel(hardware, allow_software_fallback=True) if hardware else None,
            timeout=None if isinstance(source, Path) else timeout,
        )
    except av.FFmpegError as error:
        cause = cause_of(error)
        if isinstance(error, av.InvalidDataError):
            cause = f"cannot be opened as video: {cause}"
    # Raised out here, so that PyAV's error is not chained to it.
    raise OpeningError(source, cause)


def _video_stream(container: InputContainer, source: Path | str) -> av.VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or container.format.name == "tty":
        raise OpeningError(source, "it holds no video")
    if stream.codec_context is None:
        raise OpeningError(source, "there is no decoder for its video")
    check_size((stream.codec_context.width, stream.codec_context.height), redact(str(source)))
    return stream


def _device(source: str) -> tuple[str, str]:
    """FFmpeg's name and input format for a numbered camera."""
    number = int(source.removeprefix("/dev/video"))
    if sys.platform == "darwin":
        return str(number), "avfoundation"
    if sys.platform == "win32":
        return str(number), "vfwcap"
    return f"/dev/video{number}", "v4l2"

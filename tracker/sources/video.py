"""A video file, a network stream or a capture device, decoded by PyAV."""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from tracker.boxes import Image
from tracker.errors import InputError
from tracker.sources.address import expand, is_device, redact
from tracker.sources.clock import CaptureClock
from tracker.sources.folder import ASSUMED_FPS
from tracker.sources.frame import MAX_PIXELS, Frame, Report, check_size

TIMEOUT_SECONDS = 10.0
_MAX_FPS = 1000
_MAX_DEMUX_ERRORS = 100
# Matroska spends a few dozen bytes between packets. More means that its reader skipped damage.
_MAX_MATROSKA_OVERHEAD_BYTES = 256
_TRUNCATED_SECONDS = 1.0


class VideoSource:
    """`source` is a file's path, or text for a URL or a device. `fps` overrides the timestamps."""

    def __init__(self, source: Path | str, fps: float | None = None) -> None:
        self.report = Report()
        self._shown = redact(str(source))
        self._container = _open(source)
        try:
            self._start(source, fps)
        except BaseException:
            self.close()
            raise

    def _start(self, source: Path | str, fps: float | None) -> None:
        container = self._container
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or container.format.name == "tty":
            raise InputError(f"{self._shown}: it holds no video")
        if stream.codec_context is None:
            raise InputError(f"{self._shown}: there is no decoder for its video")
        check_size((stream.width, stream.height), self._shown)
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        stream.codec_context.thread_count = 1  # cameras already run side by side
        self._stream = stream
        rates = (float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate)
        stated_fps = next((rate for rate in rates if rate < _MAX_FPS), ASSUMED_FPS)
        self.fps = fps or stated_fps
        self.live = isinstance(source, str) and not container.duration
        self._stated_seconds = float((stream.duration or 0) * (stream.time_base or 0))
        seconds = self._stated_seconds or (container.duration or 0) / av.time_base
        self.duration_seconds = seconds * stated_fps / self.fps or None
        self._clock = CaptureClock(self.fps, stated_fps, self.report, constant_rate=bool(fps))
        self._reformatter = VideoReformatter()
        self._frames = self._read()
        self._first = next(self._frames, None)
        if self._first is None:
            raise InputError(f"{self._shown}: none of its frames can be decoded")

    def frames(self) -> Iterator[Frame]:
        first, self._first = self._first, None
        return chain([first] if first else [], self._frames)

    def close(self) -> None:
        self._container.close()

    def _read(self) -> Iterator[Frame]:
        # AVI stores no presentation times, and those that FFmpeg makes up for it are scrambled.
        in_order = self._container.format.name == "avi"
        time_base = self._stream.time_base or 0
        for picture in self._decode():
            stamp = picture.dts if in_order else picture.pts
            self._clock.tick(None if stamp is None else float(stamp * time_base))
            turns = round(picture.rotation / 90) % 4
            size = (picture.height, picture.width) if turns % 2 else (picture.width, picture.height)
            convert = partial(self._convert, picture, turns)
            yield Frame(self._clock.number, self._clock.seconds, size, convert)
        reached = self._clock.seconds + 1 / self.fps
        if self._stated_seconds and reached < (self.duration_seconds or 0) - _TRUNCATED_SECONDS:
            self.report.note(
                f"it ends at {reached:.1f} s of a stated {self.duration_seconds:.1f} s"
            )

    def _decode(self) -> Iterator[av.VideoFrame]:
        """Packet by packet, so that a damaged one costs only itself."""
        for packet in self._packets():
            try:
                pictures = self._stream.decode(packet)
            except av.FFmpegError:
                self._damaged()
                continue
            for picture in pictures:
                if picture.is_corrupt:
                    self._damaged()
                yield picture

    def _packets(self) -> Iterator[av.Packet | None]:
        """The video's packets, then None to flush the decoder."""
        matroska = "matroska" in self._container.format.name
        end = None
        for _ in range(_MAX_DEMUX_ERRORS):
            try:
                for packet in self._container.demux():
                    if not packet.size:
                        continue
                    skipped = (packet.pos or 0) - end if matroska and end else 0
                    if packet.is_corrupt or skipped > _MAX_MATROSKA_OVERHEAD_BYTES:
                        self._damaged()
                    end = max(end or 0, packet.pos or 0) + packet.size
                    if packet.stream_index == self._stream.index:
                        yield packet
                break
            except av.InvalidDataError:
                self._damaged()
            except av.FFmpegError as error:
                self.report.note(f"reading stopped at {self._clock.seconds:.1f} s: {_cause(error)}")
                break
        yield None

    def _damaged(self) -> None:
        stream = self._stream
        if self.live:  # its frames are numbered as they arrive
            return
        if self._clock.number == 0 and stream.start_time is not None:
            self._clock.begin(float(stream.start_time * (stream.time_base or 0)))
        self._clock.damaged()

    def _convert(self, picture: av.VideoFrame, turns: int) -> Image:
        aspect = min(max(float(self._stream.sample_aspect_ratio or 1), 0.25), 4)
        width = max(round(picture.width * aspect), 1)
        converted = self._reformatter.reformat(picture, width=width, format="bgr24", threads=1)
        return np.ascontiguousarray(np.rot90(converted.to_ndarray(), turns), np.uint8)


def _open(source: Path | str) -> InputContainer:
    layout, options = None, {}
    if isinstance(source, Path):
        target = str(source.absolute())  # or FFmpeg takes `12:30.mp4` for a protocol
    elif is_device(source):
        target, layout = _device(source)
    else:
        target, options = expand(source), {"rtsp_transport": "tcp", "fpsprobesize": "0"}
        options["tls_verify"] = "1"
    timeout = None if isinstance(source, Path) else TIMEOUT_SECONDS
    try:
        return av.open(
            target,
            "r",
            layout,
            container_options=options,
            timeout=timeout,
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        cause = _cause(error)
    # Raised out here, since PyAV's error holds the password and must not be chained.
    raise InputError(f"{redact(str(source))}: cannot be opened as video: {cause}")


def _device(source: str) -> tuple[str, str]:
    """FFmpeg's name and input format for a numbered camera."""
    number = int(source.removeprefix("/dev/video"))
    if sys.platform == "darwin":
        return str(number), "avfoundation"
    if sys.platform == "win32":
        return str(number), "vfwcap"
    return f"/dev/video{number}", "v4l2"


def _cause(error: av.FFmpegError) -> str:
    return "no answer in time" if isinstance(error, av.ExitError) else str(error.strerror)

"""A recorded video, from a file or a URL. A damaged one gives everything that decodes."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain
from pathlib import Path

import av

from tracker.sources.clock import CaptureClock
from tracker.sources.container import OpeningError, Video, cause_of
from tracker.sources.frame import Frame, Report

_TIMEOUT_SECONDS = 30.0
_MAX_DEMUX_ERRORS = 100
# Matroska spends a few dozen bytes between packets. More means that its reader skipped damage.
_MAX_MATROSKA_OVERHEAD_BYTES = 256
_TRUNCATED_SECONDS = 1.0
_LAST_UNSET_YEAR = 2000  # clocks that were never set read 1904, 1970 or 2000


class VideoSource:
    """`source` is a file's path, or text for a URL. `fps` overrides the timestamps."""

    def __init__(self, source: Path | str, fps: float | None = None) -> None:
        self.report = Report()
        video = self._video = Video(source, _TIMEOUT_SECONDS)
        self.fps = fps or video.fps
        self.created = _creation_time(video)
        self._stated_seconds = (video.stream.duration or 0) * video.time_base
        seconds = self._stated_seconds or (video.container.duration or 0) / av.time_base
        if seconds and "matroska" in video.format:  # it states when it ends, and only for the whole
            seconds = self._stated_seconds = (
                seconds - (video.container.start_time or 0) / av.time_base
            )
        self.duration_seconds = seconds * video.fps / self.fps or None
        self._clock = CaptureClock(self.fps, video.fps, self.report, constant_rate=bool(fps))
        self._frames = self._read()
        self._first = next(self._frames, None)
        if self._first is None:
            self.close()
            raise OpeningError(source, "none of its frames can be decoded")

    def frames(self) -> Iterator[Frame]:
        first, self._first = self._first, None
        return chain([first] if first else [], self._frames)

    def close(self) -> None:
        self._video.close()

    def _read(self) -> Iterator[Frame]:
        video = self._video
        # AVI stores no presentation times, and those that FFmpeg makes up for it are scrambled.
        in_order = video.format == "avi"
        for picture in self._decode():
            stamp = picture.dts if in_order else picture.pts
            self._clock.tick(None if stamp is None else stamp * video.time_base)
            yield video.frame(picture, self._clock.number, self._clock.seconds)
        reached = self._clock.seconds + 1 / self.fps
        if self._stated_seconds and reached < (self.duration_seconds or 0) - _TRUNCATED_SECONDS:
            self.report.note(
                f"it ends at {reached:.1f} s of a stated {self.duration_seconds:.1f} s"
            )

    def _decode(self) -> Iterator[av.VideoFrame]:
        """Packet by packet, so that a damaged one costs only itself."""
        for packet in self._packets():
            try:
                pictures = self._video.codec.decode(packet)
            except av.FFmpegError:
                self._damaged()
                continue
            for picture in pictures:
                if picture.is_corrupt:
                    self._damaged()
                yield picture

    def _packets(self) -> Iterator[av.Packet | None]:
        """The video's packets, then None to flush the decoder."""
        matroska, index = "matroska" in self._video.format, self._video.stream.index
        end = None
        for _ in range(_MAX_DEMUX_ERRORS):
            try:
                for packet in self._video.container.demux():
                    if not packet.size:
                        continue
                    skipped = (packet.pos or 0) - end if matroska and end else 0
                    if packet.is_corrupt or skipped > _MAX_MATROSKA_OVERHEAD_BYTES:
                        self._damaged()
                    end = max(end or 0, packet.pos or 0) + packet.size
                    if packet.stream_index == index:
                        yield packet
                break
            except av.InvalidDataError:
                self._damaged()
            except av.FFmpegError as error:
                seconds = self._clock.seconds
                self.report.note(f"reading stopped at {seconds:.1f} s: {cause_of(error)}")
                break
        yield None

    def _damaged(self) -> None:
        start = self._video.stream.start_time
        if self._clock.number == 0 and start is not None:
            self._clock.begin(start * self._video.time_base)
        self._clock.damaged()


def _creation_time(video: Video) -> datetime | None:
    """FFmpeg gives it in UTC, or without a zone where the container has none."""
    tags = video.stream.metadata | video.container.metadata
    with suppress(ValueError):
        created = datetime.fromisoformat(tags.get("creation_time", ""))
        return created if created.year > _LAST_UNSET_YEAR else None
    return None

"""A recorded video, from a file or a URL. A damaged one gives everything that decodes."""

import heapq
import math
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

    def __init__(
        self, source: Path | str, fps: float | None = None, hardware: str | None = None
    ) -> None:
        self.report = Report()
        video = self._video = Video(source, _TIMEOUT_SECONDS, hardware)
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
        self._stride = 1
        self._frames = self._read()
        self._first = next(self._frames, None)
        if self._first is None:
            self.close()
            raise OpeningError(source, "none of its frames can be decoded")

    def frames(self, looks_a_second: float = math.inf) -> Iterator[Frame]:
        video = self._video
        # Only there are timestamps sound enough to stand for a frame that is not decoded.
        indexed = "mp4" in video.format or "matroska" in video.format
        if indexed and video.codec.name == "h264" and video.codec.has_b_frames:
            self._stride = max(math.ceil(self.fps / looks_a_second - 0.501), 1)
        first, self._first = self._first, None
        return chain([first] if first else [], self._frames)

    def close(self) -> None:
        self._video.close()

    def _read(self) -> Iterator[Frame]:
        video = self._video
        # AVI stores no presentation times, and those that FFmpeg makes up for it are scrambled.
        in_order = video.format == "avi"
        size = (0, 0)
        for picture in self._decode():
            if isinstance(picture, int):
                self._clock.tick(picture * video.time_base)
                yield Frame(self._clock.number, self._clock.seconds, size, lambda: None)
                continue
            stamp = picture.dts if in_order else picture.pts
            self._clock.tick(None if stamp is None else stamp * video.time_base)
            frame = video.frame(picture, self._clock.number, self._clock.seconds)
            size = frame.size
            yield frame
        reached = self._clock.seconds + 1 / self.fps
        if self._stated_seconds and reached < (self.duration_seconds or 0) - _TRUNCATED_SECONDS:
            self.report.note(
                f"it ends at {reached:.1f} s of a stated {self.duration_seconds:.1f} s"
            )

    def _decode(self) -> Iterator[av.VideoFrame | int]:
        """Packet by packet, so that a damaged one costs only itself.

        A frame that no look needs and no other frame refers to comes as its timestamp alone.
        """
        codec, unneeded = self._video.codec, list[int]()
        for packet in self._packets():
            if self._stride > 1:
                stamp = self._unneeded_stamp(packet)
                codec.skip_frame = "DEFAULT" if stamp is None else "NONREF"
                if stamp is not None:
                    heapq.heappush(unneeded, stamp)
            try:
                pictures = codec.decode(packet)
            except av.FFmpegError:
                self._damaged()
                continue
            for picture in pictures:
                while unneeded and unneeded[0] <= (picture.pts or 0):
                    if (stamp := heapq.heappop(unneeded)) != picture.pts:
                        yield stamp
                if picture.is_corrupt:
                    self._damaged()
                yield picture
        yield from sorted(unneeded)

    def _unneeded_stamp(self, packet: av.Packet | None) -> int | None:
        """Its timestamp, if it lies between two looks at the stated frame rate."""
        if packet is None or packet.pts is None or packet.is_discard:
            return None
        frames_a_tick = self._video.time_base * self._video.fps
        index = round((packet.pts - (self._video.stream.start_time or 0)) * frames_a_tick)
        is_brief = (packet.duration or 0) * frames_a_tick < 1.5
        return packet.pts if is_brief and index % self._stride else None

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

"""A live source's frames, on the run's clock, and word of when it goes down and comes back."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import av

from tracker.sources.connection import Arrival, Connection
from tracker.sources.container import Video
from tracker.sources.frame import Change, Frame, Report

# Longer than any usual wait for the first keyframe.
_UNDECODABLE_SECONDS = 15.0
_MAX_DELAY_SECONDS = 1.0
_DRIFT_GAIN = 0.01
_LEAST_STEP_SECONDS = 1e-3
_UNSTAMPED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")


class ArrivalClock:
    """Times that are spaced as the camera stamped them, but never stray far from their arrival.

    So neither a jump nor a drift of the camera's clock shows, and network jitter is smoothed out.
    """

    def __init__(self) -> None:
        self.seconds = -math.inf
        self._offset = math.inf

    def tick(self, stamp: float | None, arrival: float) -> float:
        wanted = arrival
        if stamp is not None:
            delay = arrival - stamp - self._offset
            if 0 <= delay <= _MAX_DELAY_SECONDS:
                self._offset += _DRIFT_GAIN * delay
            else:
                self._offset = arrival - stamp
            wanted = stamp + self._offset
        self.seconds = max(wanted, self.seconds + _LEAST_STEP_SECONDS)
        return self.seconds


class LiveSource:
    """Frames are numbered on from `frames`, dropped ones included."""

    def __init__(
        self,
        address: str,
        now: Callable[[], float],
        fps: float | None,
        frames: int,
        report: Report,
        hardware: str | None = None,
    ) -> None:
        self._connection = Connection(address, now, fps, hardware)
        self._now, self._number, self._report = now, frames, report
        self._clock = ArrivalClock()
        self._state: Change | None = None
        self._video: Video | None = None
        self._decoded = -math.inf
        self.wait, self.close = self._connection.wait, self._connection.close

    def take(self) -> Iterator[Frame | Change]:
        """What has come since the last call. Every frame but the newest is marked as stale."""
        arrivals, failure = self._connection.take()
        held = None
        for frame in (frame for arrival in arrivals for frame in self._decode(arrival)):
            if held:
                yield replace(held, stale=True)
            elif not self._state or self._state.failure:
                self._state = Change(frame.seconds - _LEAST_STEP_SECONDS / 2, None)
                yield self._state
            held = frame
        if held:
            yield held
        if failure and not (self._state and self._state.failure == failure):
            self._state = Change(self._clock.tick(None, self._now()), failure)
            yield self._state

    def _decode(self, arrival: Arrival) -> Iterator[Frame]:
        video = arrival.video
        self._number += arrival.dropped
        self._report.dropped_frames += arrival.dropped
        if arrival.dropped or video is not self._video:
            self._video, self._decoded = video, arrival.seconds
        try:
            if arrival.dropped:
                video.codec.flush_buffers()
            pictures = video.codec.decode(arrival.packet)
        except av.FFmpegError:
            pictures = []
            self._report.lost_frames += 1
        for picture in pictures:
            stamp = None if video.format in _UNSTAMPED_FORMATS else picture.pts
            self._number += 1
            self._decoded = arrival.seconds
            self._clock.tick(None if stamp is None else stamp * video.time_base, arrival.seconds)
            yield video.frame(picture, self._number, self._clock.seconds)
        if arrival.seconds - self._decoded > _UNDECODABLE_SECONDS:
            self._connection.abandon(video, "what it sends cannot be decoded")

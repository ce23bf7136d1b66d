"""Keeps a live source connected, and holds its newest packets until they are decoded."""

import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import av

from tracker.errors import InputError
from tracker.sources.container import WRONG_LOGIN, OpeningError, Video, cause_of

_OPEN_SECONDS = 10.0
_SILENT_SECONDS = 2.0
_SEGMENT_SECONDS = 20.0
_RETRY_SECONDS = (0.25, 0.5, 1.0, 2.0)
_LOGIN_RETRY_SECONDS = 60.0  # cameras lock an account after a few wrong tries
_MAX_WAITING_SECONDS = 2.0
_MAX_WAITING_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class Arrival:
    video: Video
    packet: av.Packet
    seconds: float
    dropped: int
    """The packets that were thrown away just before this one."""


class Connection:
    """A thread that only reads, so that the network never waits for the tracker.

    `now` gives the run's clock. `fps` lengthens the time-out for a camera that is known to be slow.
    """

    def __init__(
        self, address: str, now: Callable[[], float], fps: float | None, hardware: str | None
    ) -> None:
        self._address, self._now, self._hardware = address, now, hardware
        patience = _SEGMENT_SECONDS if ".m3u8" in address.lower() else _SILENT_SECONDS
        self._patience = max(patience, 3 / (fps or math.inf))
        self._waiting: deque[Arrival] = deque()
        self._bytes = self._dropped = 0
        self._keyframe_awaited = False
        self._failure: str | None = None
        self._abandoned: tuple[Video, str] | None = None
        self._changed = threading.Condition()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_connected, daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """Whether there is something to take, within this time."""
        with self._changed:
            return self._changed.wait_for(lambda: bool(self._waiting or self._failure), seconds)

    def take(self) -> tuple[list[Arrival], str | None]:
        """The packets since the last call, and why the connection has failed since, if it has."""
        with self._changed:
            taken = list(self._waiting), self._failure
            self._waiting.clear()
            self._bytes, self._failure = 0, None
        return taken

    def abandon(self, video: Video, cause: str) -> None:
        """Connect anew, since what comes over this connection is of no use."""
        self._abandoned = video, cause

    def close(self) -> None:
        """A thread that is blocked on a silent stream is left to its time-out."""
        self._closed.set()

    def _keep_connected(self) -> None:
        failures = 0
        while not self._closed.is_set():
            opened = self._now()
            cause = self._read()
            with self._changed:
                self._failure = cause
                self._changed.notify()
            failures = 0 if self._now() - opened > _RETRY_SECONDS[-1] else failures + 1
            pause = _RETRY_SECONDS[min(failures, len(_RETRY_SECONDS) - 1)]
            self._closed.wait(_LOGIN_RETRY_SECONDS if cause == WRONG_LOGIN else pause)

    def _read(self) -> str:
        """Read for as long as one connection lasts, and say why it ended."""
        timeouts = max(_OPEN_SECONDS, self._patience), self._patience
        try:
            with closing(Video(self._address, timeouts, self._hardware)) as video:
                pace = _Pace() if video.format in ("hls", "dash") else None
                for packet in video.container.demux(video.stream):
                    if pace and packet.dts is not None:
                        self._closed.wait(pace.wait(packet.dts * video.time_base, self._now()))
                    if self._closed.is_set():
                        break
                    if self._abandoned and self._abandoned[0] is video:
                        return self._abandoned[1]
                    if packet.size:
                        self._hold(video, packet)
        except InputError as error:
            return error.cause if isinstance(error, OpeningError) else str(error)
        except av.FFmpegError as error:
            return cause_of(error)
        except Exception as error:  # it must be retried all the same, and its text may hold the URL
            return f"unexpected {type(error).__name__}"
        return "the stream ended"

    def _hold(self, video: Video, packet: av.Packet) -> None:
        """Past the limits, everything up to the next keyframe is dropped."""
        seconds = self._now()
        with self._changed:
            waited = seconds - self._waiting[0].seconds if self._waiting else 0
            behind = waited > _MAX_WAITING_SECONDS or self._bytes > _MAX_WAITING_BYTES
            if behind or (packet.is_keyframe and waited > _MAX_WAITING_SECONDS / 2):
                self._dropped += sum(1 + each.dropped for each in self._waiting)
                self._waiting.clear()
                self._bytes, self._keyframe_awaited = 0, True
            if self._keyframe_awaited and not packet.is_keyframe:
                self._dropped += 1
                return
            self._waiting.append(Arrival(video, packet, seconds, self._dropped))
            self._bytes, self._dropped = self._bytes + packet.size, 0
            self._keyframe_awaited = False
            self._changed.notify()


class _Pace:
    """Plays segments at their own speed. They arrive whole, and would be taken for a backlog."""

    def __init__(self) -> None:
        self._offset = -math.inf

    def wait(self, stamp: float, now: float) -> float:
        """The seconds until a packet is due. A late one, or a jump, moves the schedule."""
        ahead = stamp + self._offset - now
        if not -_SILENT_SECONDS / 4 < ahead < _SILENT_SECONDS:
            self._offset, ahead = now - stamp, 0.0
        return max(ahead, 0.0)

"""Runs each camera in a thread of its own, and merges their updates into capture order."""

import heapq
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from tracker.sources.frame import Frame, Source
from tracker.tracking.camera import CameraTracker
from tracker.tracking.updates import CameraUpdate

# Cameras may run ahead of the slowest by this many updates in all, so that no core waits.
_QUEUED_UPDATES = 4096
_LIVE_WAIT_SECONDS = 0.3
_POLL_SECONDS = 0.05
_JOIN_SECONDS = 2.0


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, slots=True)
class Feed:
    source: Source
    tracker: CameraTracker
    start_seconds: float
    on_frame: Callable[[Frame], None] | None = None

    def updates(self, until: float, cores: threading.Semaphore) -> Iterator[CameraUpdate]:
        """Everything from the source's frames before a time."""
        with closing(self.source):
            for frame in self.source.frames():
                seconds = self.start_seconds + frame.seconds
                if seconds >= until - 1e-9:
                    break
                with cores:
                    if self.on_frame:
                        self.on_frame(frame)
                    updates = self.tracker.step(replace(frame, seconds=seconds))
                yield from updates
        yield from self.tracker.finish(self.tracker.seconds + 1 / self.source.fps)


class Merge:
    """Waits for the slowest file, but only briefly for a live camera. Ties go by camera.

    `origin` is the `time.monotonic` of capture time 0, and `stop` ends the iteration early.
    """

    def __init__(
        self, feeds: Sequence[Feed], until: float, origin: float, stop: threading.Event
    ) -> None:
        self._feeds = feeds
        self._origin = origin
        self._stop = stop
        self._closed = threading.Event()
        self._arrived = threading.Event()
        self._queues = [
            queue.Queue[CameraUpdate | Exception | None](max(_QUEUED_UPDATES // len(feeds), 8))
            for _ in feeds
        ]
        # More inference calls at once than cores would only take more memory.
        cores = threading.Semaphore(core_count())
        self._threads = [
            threading.Thread(
                target=self._work, args=(camera, feed.updates(until, cores)), daemon=True
            )
            for camera, feed in enumerate(feeds)
        ]
        for thread in self._threads:
            thread.start()

    def __iter__(self) -> Iterator[CameraUpdate]:
        heads: list[tuple[float, int, CameraUpdate]] = []
        awaited = set(range(len(self._feeds)))
        while (heads or awaited) and not self._stop.is_set():
            self._arrived.clear()
            for camera in [each for each in awaited if not self._queues[each].empty()]:
                awaited.remove(camera)
                item = self._queues[camera].get()
                if isinstance(item, Exception):
                    raise item
                if item:
                    heapq.heappush(heads, (item.seconds, camera, item))
            if heads and self._may_pass(heads[0][0], awaited):
                _, camera, update = heapq.heappop(heads)
                awaited.add(camera)
                yield update
            elif awaited:
                self._arrived.wait(_POLL_SECONDS)

    def close(self) -> None:
        """End the threads. One that is blocked on a silent stream is left to its time-out."""
        self._closed.set()
        deadline = time.monotonic() + _JOIN_SECONDS
        for feed, thread in zip(self._feeds, self._threads, strict=True):
            thread.join(max(deadline - time.monotonic(), 0) if feed.source.live else None)

    def _may_pass(self, seconds: float, awaited: set[int]) -> bool:
        overdue = time.monotonic() - self._origin > seconds + _LIVE_WAIT_SECONDS
        return all(overdue and self._feeds[camera].source.live for camera in awaited)

    def _work(self, camera: int, updates: Iterator[CameraUpdate]) -> None:
        try:
            if all(self._put(camera, update) for update in updates):
                self._put(camera, None)
        except Exception as error:
            self._put(camera, error)

    def _put(self, camera: int, item: CameraUpdate | Exception | None) -> bool:
        while not self._closed.is_set():
            with suppress(queue.Full):
                self._queues[camera].put(item, timeout=_POLL_SECONDS)
                self._arrived.set()
                return True
        return False

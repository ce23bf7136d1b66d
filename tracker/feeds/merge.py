"""Runs each feed in a thread of its own, and merges their updates into capture order."""

import heapq
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress

import cv2
from threadpoolctl import threadpool_limits

from tracker.feeds.feed import Feed
from tracker.feeds.turns import Turns, core_count
from tracker.inference.session import GPU_BATCH
from tracker.tracking.updates import CameraUpdate

# Recordings may run ahead of the slowest by this many updates in all, so that no core waits.
_QUEUED_UPDATES = 4096
# A live camera that the site cannot keep up with waits instead, and so looks less often.
_QUEUED_LIVE_UPDATES = 2
_LIVE_WAIT_SECONDS = 0.1
_POLL_SECONDS = 0.02


class Merge:
    """Waits for the slowest recording, but only briefly for a live camera. Ties go by feed, so
    feeds must be in the order of their cameras.

    `now` is the clock of a live run. Setting `stop` ends the feeds, whose last updates still come.
    """

    def __init__(
        self,
        feeds: Sequence[Feed],
        until: float,
        now: Callable[[], float],
        stop: threading.Event,
        on_gpu: bool = False,
    ) -> None:
        self._feeds, self._now, self._stop = feeds, now, stop
        # The cameras fill the cores, from which these libraries' own threads would only take.
        self._restore = ExitStack()
        self._restore.enter_context(threadpool_limits(1, "blas"))
        self._restore.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        self._ending, self._closed = threading.Event(), threading.Event()
        self._arrived = threading.Event()
        self._queues = [
            queue.Queue[CameraUpdate | Exception | None](
                _QUEUED_LIVE_UPDATES * feed.cameras
                if feed.live
                else max(_QUEUED_UPDATES // len(feeds), 8)
            )
            for feed in feeds
        ]
        # More calls at once than there are cores, or places in a GPU's batch, only take memory.
        turns = Turns(max(core_count(), GPU_BATCH * on_gpu))
        self._threads = [
            threading.Thread(
                target=self._work,
                args=(camera, feed.updates(until, turns, self._ending)),
                daemon=True,
            )
            for camera, feed in enumerate(feeds)
        ]
        for thread in self._threads:
            thread.start()

    def __iter__(self) -> Iterator[CameraUpdate | None]:
        """Yields None while it waits."""
        heads: list[tuple[float, int, CameraUpdate]] = []
        awaited = set(range(len(self._feeds)))
        while heads or awaited:
            if self._stop.is_set():  # what recordings have read ahead is left for a resume
                self._ending.set()
                heads = sorted(head for head in heads if self._feeds[head[1]].live)
                awaited = {camera for camera in awaited if self._feeds[camera].live}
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
                yield None

    def close(self) -> None:
        self._ending.set()
        self._closed.set()
        for thread in self._threads:
            thread.join()
        self._restore.close()

    def _may_pass(self, seconds: float, awaited: set[int]) -> bool:
        return all(self._feeds[camera].live for camera in awaited) and (
            not awaited or self._now() > seconds + _LIVE_WAIT_SECONDS
        )

    def _work(self, camera: int, updates: Iterator[CameraUpdate]) -> None:
        try:
            if all(self._put(camera, update) for update in updates):
                self._put(camera, None)
        except Exception as error:
            self._put(camera, error)

    def _put(self, camera: int, item: CameraUpdate | Exception | None) -> bool:
        while not self._closed.is_set():
            with suppress(queue.Full):
                self._queues[camera].put(item, timeout=0.1)
                self._arrived.set()
                return True
        return False

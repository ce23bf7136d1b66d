"""The site's end of one worker: fetches its updates, and sets it going again after a restart."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, OutOfMemoryError, RayActorError, RayTaskError

from tracker.cluster.trail import Trail
from tracker.cluster.worker import Batch, Greeting
from tracker.errors import InputError, RunError
from tracker.feeds.feed import Order, Watcher
from tracker.feeds.turns import Turns
from tracker.outputs.figures import CameraFigures
from tracker.tracking.updates import CameraUpdate

_POLL_SECONDS = 0.2
_GRACE_SECONDS = 5.0  # for a worker's last updates, once the run is over
_MOST_FRUITLESS_STARTS = 3  # a recording that kills its worker would do so for ever

log = logging.getLogger(__name__)


class WorkerLostError(Exception):
    """It died, was restarted, cannot be reached, or did not answer before the run's end."""


def answer_of(call: Any, give_up: Callable[[], bool]) -> Any:
    """What a worker returns. What it raises is raised here."""
    while True:
        try:
            return ray.get(call, timeout=_POLL_SECONDS)
        except GetTimeoutError:
            if give_up():
                raise WorkerLostError from None
        except RayTaskError as error:
            raise error.cause from None
        except (RayActorError, OutOfMemoryError):
            raise WorkerLostError from None


def check_greeting(found: Greeting, expected: Greeting) -> None:
    if found.release != expected.release:
        raise InputError(
            f"--cluster: a node has release {found.release} of the tracker, and this one "
            f"{expected.release}; install the same on all"
        )
    if found.digests != expected.digests:
        raise InputError("--cluster: a node's embedder is another file than this machine's")


class GroupFeed:
    """`now` is the clock of a live run. `figures` and `watchers` are by camera."""

    def __init__(
        self,
        worker: Any,
        expected: Greeting,
        orders: Sequence[Order],
        now: Callable[[], float] | None,
        figures: Sequence[CameraFigures],
        watchers: Mapping[int, Sequence[Watcher]],
    ) -> None:
        self.live, self.cameras = now is not None, len(orders)
        self._worker, self._expected, self._clock = worker, expected, now
        self._trails = {order.camera: Trail(order) for order in orders}
        self._figures = figures
        self._watchers = {camera: watchers.get(camera, ()) for camera in self._trails}
        self._fruitless = 0

    def updates(self, until: float, turns: Turns, stop: threading.Event) -> Iterator[CameraUpdate]:
        def is_over() -> bool:
            return stop.is_set() or (self._now() or 0) >= until

        while not is_over():
            try:
                check_greeting(answer_of(self._worker.greet.remote(), is_over), self._expected)
            except WorkerLostError:  # Ray has yet to restart it
                stop.wait(_POLL_SECONDS)
                continue
            try:
                yield from self._follow(until, stop, is_over)
                return
            except WorkerLostError:
                log.warning("A worker was lost; its cameras wait for Ray to restart it")
                for trail in self._trails.values():
                    yield from trail.cut_off(self._now())
            self._fruitless += 1
            if self._fruitless == _MOST_FRUITLESS_STARTS and not self.live:
                raise RunError("a worker keeps dying at the same place; see Ray's logs")

    def _now(self) -> float | None:
        return self._clock() if self._clock else None

    def _follow(
        self, until: float, stop: threading.Event, is_over: Callable[[], bool]
    ) -> Iterator[CameraUpdate]:
        orders = [trail.order() for trail in self._trails.values()]
        answer_of(self._worker.start.remote(orders, until, self._now()), is_over)
        while not (batch := self._fetch(stop, is_over)).last:
            yield from self._pass_on(batch)
        yield from self._pass_on(batch)

    def _fetch(self, stop: threading.Event, is_over: Callable[[], bool]) -> Batch:
        watched = [c for c, own in self._watchers.items() if any(each.wanted for each in own)]
        deadline = time.monotonic() + _GRACE_SECONDS
        call = self._worker.take.remote(stop.is_set(), watched)
        if not (pickled := answer_of(call, lambda: is_over() and time.monotonic() > deadline)):
            raise WorkerLostError
        return pickle.loads(pickled)

    def _pass_on(self, batch: Batch) -> Iterator[CameraUpdate]:
        for camera, report in batch.reports.items():
            self._figures[camera].report = self._trails[camera].report = report
        for preview in batch.previews:
            for watcher in self._watchers[preview.camera]:
                watcher.watch(preview.frame())
        for update in batch.updates:
            self._trails[update.camera].add(update)
            self._fruitless = 0
            yield update

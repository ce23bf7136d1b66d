"""The actor: a group of cameras that share their models, run just as in a single process."""

import pickle
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from tracker.cluster.previews import Preview, Previews
from tracker.feeds.feed import Order, make_feed
from tracker.feeds.merge import Merge
from tracker.inference.metadata import Label
from tracker.inference.models import LoadedModels, load_models
from tracker.settings import Settings
from tracker.sources.frame import Report
from tracker.tracking.updates import CameraUpdate

_BATCH_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Greeting:
    release: str
    provider: str | None
    digests: Mapping[Label, str]
    """Of its embedders, whose vectors must compare with every other worker's."""

    @classmethod
    def of(cls, models: LoadedModels) -> "Greeting":
        digests = {label: facts.sha256 for label, facts in models.facts.items()}
        return cls(version("multi-camera-tracker"), models.provider, digests)


@dataclass(frozen=True, slots=True)
class Batch:
    updates: list[CameraUpdate]
    previews: list[Preview]
    reports: Mapping[int, Report]
    last: bool


class Worker:
    """It keeps nothing that matters: after a restart, it is told where each camera stands."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._models: LoadedModels | None = None
        self._shift: _Shift | None = None

    def greet(self) -> Greeting:
        self._models = self._models or load_models(self._settings, threads=1)
        return Greeting.of(self._models)

    def start(self, orders: Sequence[Order], until: float, now: float | None) -> None:
        """`now` is the time on a live run's clock."""
        if self._shift:
            self._shift.merge.close()
        if self._models:  # or it has been restarted since its greeting
            self._shift = _Shift(orders, self._settings, self._models, until, now)

    def take(self, stop: bool, watched: Collection[int]) -> bytes | None:
        """A pickled `Batch`, or None if it has been restarted and has no cameras.

        Ray would send each of the many small arrays as a buffer of its own.
        """
        return pickle.dumps(self._shift.take(stop, watched)) if self._shift else None


class _Shift:
    def __init__(
        self,
        orders: Sequence[Order],
        settings: Settings,
        models: LoadedModels,
        until: float,
        now: float | None,
    ) -> None:
        self._live, self._zero = now is not None, time.monotonic() - (now or 0)
        self._stop = threading.Event()
        self._reports = {order.camera: order.report for order in orders}
        self._previews = {order.camera: Previews(order.camera) for order in orders}
        feeds = [
            make_feed(order, settings, models, self._now, [self._previews[order.camera]])
            for order in orders
        ]
        self.merge = Merge(feeds, until, self._now, self._stop, models.on_gpu)
        self._updates = self._paced()

    def take(self, stop: bool, watched: Collection[int]) -> Batch:
        if stop:
            self._stop.set()
        for camera, previews in self._previews.items():
            previews.wanted = camera in watched
        updates, deadline, last = [], time.monotonic() + _BATCH_SECONDS, False
        for update in self._updates:
            updates += [update] if update else []
            if time.monotonic() > deadline:
                break
        else:
            last = True
            self.merge.close()
        taken = [preview for each in self._previews.values() for preview in each.take()]
        return Batch(updates, taken, self._reports, last)

    def _now(self) -> float:
        return time.monotonic() - self._zero

    def _paced(self) -> Iterator[CameraUpdate | None]:
        """In a live run recordings play in real time, even where no live camera holds them back."""
        for update in self.merge:
            while self._live and update and update.seconds > self._now():
                if self._stop.wait(min(update.seconds - self._now(), _BATCH_SECONDS)):
                    break
                yield None
            yield update

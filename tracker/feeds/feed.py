"""One camera's loop, from its source's frames to its updates."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Protocol

from tracker.feeds.turns import Turns
from tracker.inference.models import LoadedModels
from tracker.settings import Settings
from tracker.sources.archive import Archive
from tracker.sources.frame import Change, Frame, Report
from tracker.sources.live import LiveSource
from tracker.tracking.camera import CameraTracker
from tracker.tracking.given import DetectionFile
from tracker.tracking.updates import CameraUpdate, Standing

_POLL_SECONDS = 0.05
_UNLOOKED_WAIT_SECONDS = 0.25


class Watcher(Protocol):
    @property
    def wanted(self) -> bool:
        """Whether it has a use for pictures just now."""

    def watch(self, frame: Frame) -> None:
        """Is shown each frame, in its camera's thread."""


class Feed(Protocol):
    """Gives the updates of some cameras, in capture order."""

    @property
    def live(self) -> bool: ...

    @property
    def cameras(self) -> int: ...

    def updates(
        self, until: float, turns: Turns, stop: threading.Event
    ) -> Iterator[CameraUpdate]: ...


@dataclass(frozen=True, slots=True)
class Order:
    """What it takes to run one camera, besides the settings and the models. It can be pickled."""

    camera: int
    standing: Standing
    report: Report
    archive: Archive | None
    """None for a live camera."""
    file: DetectionFile | None


def make_feed(
    order: Order,
    settings: Settings,
    models: LoadedModels,
    now: Callable[[], float],
    watchers: Sequence[Watcher],
) -> Feed:
    tracker = CameraTracker(order.camera, settings, models, order.standing, order.file)
    if order.archive:
        return ReplayFeed(tracker, replace(order.archive, report=order.report))
    setup = settings.cameras[order.camera]
    stream = setup.source[0], now, setup.fps, order.standing.frames, order.report
    return LiveFeed(
        tracker, partial(LiveSource, *stream, settings.hardware_decoding), now, watchers
    )


@dataclass(frozen=True, slots=True)
class ReplayFeed:
    """Passes over the frames that the tracker has had before."""

    live: ClassVar[bool] = False
    cameras: ClassVar[int] = 1
    tracker: CameraTracker
    archive: Archive

    def updates(self, until: float, turns: Turns, stop: threading.Event) -> Iterator[CameraUpdate]:
        tracker = self.tracker
        with closing(self.archive.frames(tracker.clip, tracker.looks_a_second)) as frames:
            for frame in frames:
                if frame.seconds >= until - 1e-9 or stop.is_set():
                    break
                if frame.number > tracker.frames:
                    with turns if tracker.is_due(frame) else nullcontext():
                        updates = tracker.step(frame)
                    yield from updates
        yield from tracker.finish()


@dataclass(frozen=True, slots=True)
class LiveFeed:
    """Takes its frames only when its turn has come, so that it looks at the newest."""

    live: ClassVar[bool] = True
    cameras: ClassVar[int] = 1
    tracker: CameraTracker
    connect: Callable[[], LiveSource]
    now: Callable[[], float]
    watchers: Sequence[Watcher] = ()

    def updates(self, until: float, turns: Turns, stop: threading.Event) -> Iterator[CameraUpdate]:
        with closing(self.connect()) as source:
            while self.now() < until and not stop.is_set():
                updates = []
                if source.wait(_POLL_SECONDS):
                    with turns:
                        updates = [each for item in source.take() for each in self._take(item)]
                yield from updates + self.tracker.flush(self.now() - _UNLOOKED_WAIT_SECONDS)
        yield from self.tracker.finish()

    def _take(self, item: Frame | Change) -> list[CameraUpdate]:
        if isinstance(item, Frame):
            for watcher in self.watchers:
                watcher.watch(item)
            return self.tracker.step(item)
        return [*self.tracker.finish(item.seconds), self.tracker.announce(item)]

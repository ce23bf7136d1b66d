"""One camera's loop, from its source's frames to its updates."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from typing import ClassVar

from tracker.feeds.turns import Turns
from tracker.sources.archive import Archive
from tracker.sources.frame import Change, Frame
from tracker.sources.live import LiveSource
from tracker.tracking.camera import CameraTracker
from tracker.tracking.updates import CameraUpdate

Watcher = Callable[[Frame], None]
"""Is shown each frame, in its camera's thread."""

_POLL_SECONDS = 0.05
_UNLOOKED_WAIT_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class ReplayFeed:
    """Passes over the frames that the tracker has had before."""

    live: ClassVar[bool] = False
    tracker: CameraTracker
    archive: Archive
    watchers: list[Watcher] = field(default_factory=list)

    def updates(self, until: float, turns: Turns, stop: threading.Event) -> Iterator[CameraUpdate]:
        tracker = self.tracker
        with closing(self.archive.frames(tracker.clip, tracker.looks_a_second)) as frames:
            for frame in frames:
                if frame.seconds >= until - 1e-9 or stop.is_set():
                    break
                if frame.number > tracker.frames:
                    with turns if tracker.is_due(frame) else nullcontext():
                        updates = _step(tracker, self.watchers, frame)
                    yield from updates
        yield from tracker.finish()


@dataclass(frozen=True, slots=True)
class LiveFeed:
    """Takes its frames only when its turn has come, so that it looks at the newest."""

    live: ClassVar[bool] = True
    tracker: CameraTracker
    connect: Callable[[], LiveSource]
    now: Callable[[], float]
    watchers: list[Watcher] = field(default_factory=list)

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
            return _step(self.tracker, self.watchers, item)
        return [*self.tracker.finish(item.seconds), self.tracker.announce(item)]


Feed = ReplayFeed | LiveFeed


def _step(tracker: CameraTracker, watchers: list[Watcher], frame: Frame) -> list[CameraUpdate]:
    for watch in watchers:
        watch(frame)
    return tracker.step(frame)

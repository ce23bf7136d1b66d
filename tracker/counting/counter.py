"""Follows identities over lines and through zones: the source of `crossed`, `entered`, `exited`."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from tracker.boxes import Size, areas
from tracker.counting.passages import Footprint, Passage, Tally, Walk
from tracker.counting.shapes import feet_of
from tracker.events.event import Event
from tracker.events.presence import LEFT_SECONDS, SETTLE_SECONDS
from tracker.inference.metadata import LABELS, Label
from tracker.settings import Settings
from tracker.settings.camera import Camera
from tracker.tracking.updates import CameraUpdate

_MAX_WAITING_MARKS = 100
_SWEEP_SECONDS = 0.5


@dataclass(slots=True)
class _Trail:
    """A recent tracklet. Its footprints wait until it has an ID that has had time to settle."""

    label: Label
    first_seconds: float
    last_seconds: float = 0.0
    waiting: deque[Footprint] = field(default_factory=lambda: deque(maxlen=_MAX_WAITING_MARKS))
    walk: Walk | None = None


class Counter:
    """`identities` is the associator's own mapping from tracklets to their present IDs."""

    def __init__(self, settings: Settings, identities: Mapping[int, int | None]) -> None:
        self._tally = Tally(count(1))
        self._views = {
            index: _View(camera, identities, self._tally)
            for index, camera in enumerate(settings.cameras)
            if camera.zones or camera.lines
        }
        self._swept = -np.inf

    def __bool__(self) -> bool:
        """Whether any camera has a line or a zone."""
        return bool(self._views)

    def number_after(self, last_passage: int) -> None:
        self._tally.numbers = count(last_passage + 1)

    def take(self, update: CameraUpdate) -> None:
        if update.looked and (view := self._views.get(update.camera)):
            view.take(update)

    def collect(self, seconds: float) -> tuple[list[Event], list[Passage]]:
        """What has happened by this time, and each passage that is new or has changed."""
        if seconds >= self._swept + _SWEEP_SECONDS:
            self._swept = seconds
            for view in self._views.values():
                view.sweep(seconds)
        tally = self._tally
        events, passages = tally.events, list(tally.passages.values())
        tally.events, tally.passages = [], {}
        return events, passages

    def rename(self, identity: int, successor: int | None) -> None:
        """For a number that is merged into another, or erased."""
        for view in self._views.values():
            view.rename(identity, successor)


class _View:
    def __init__(self, camera: Camera, identities: Mapping[int, int | None], tally: Tally) -> None:
        self._camera, self._identities, self._tally = camera, identities, tally
        self._size: Size = (0, 0)
        self._trails: dict[int, _Trail] = {}
        self._walks: list[Walk] = []

    def take(self, update: CameraUpdate) -> None:
        self._size, sightings, seconds = update.size, update.sightings, update.seconds
        boxes = sightings["box"]
        for (tracklet, label), foot, side, box in zip(
            sightings[["tracklet", "label"]].tolist(),
            feet_of(boxes, update.size),
            np.sqrt(areas(boxes)).tolist(),
            boxes,
            strict=True,
        ):
            trail = self._trails.get(tracklet) or _Trail(LABELS[label], seconds)
            trail.waiting.append(Footprint(seconds, foot, side, box))
            trail.last_seconds, self._trails[tracklet] = seconds, trail
        self._advance(seconds)

    def sweep(self, seconds: float) -> None:
        self._advance(seconds)
        since = seconds - LEFT_SECONDS
        self._trails = {k: v for k, v in self._trails.items() if v.last_seconds >= since}
        for walk in [each for each in self._walks if each.awaited_until < seconds]:
            walk.identity = self._identities.get(walk.tracklet) or walk.identity
            walk.end()
            self._drop(walk)

    def rename(self, identity: int, successor: int | None) -> None:
        for walk in [each for each in self._walks if each.identity == identity]:
            if successor:
                walk.identity = successor
            else:
                self._drop(walk)

    def _advance(self, seconds: float) -> None:
        for tracklet, trail in self._trails.items():
            if trail.first_seconds > seconds - SETTLE_SECONDS:
                break
            if trail.waiting and (identity := self._identities.get(tracklet)):
                walk = trail.walk = trail.walk or self._walk_for(trail, identity)
                for mark in trail.waiting:
                    # Of two boxes on one object at one moment, the older tracklet's counts.
                    if mark.seconds > walk.last.seconds or not walk.tracklet:
                        walk.identity, walk.tracklet = identity, tracklet
                        walk.move(mark)
                trail.waiting.clear()

    def _walk_for(self, trail: _Trail, identity: int) -> Walk:
        """Its identity's walk, or that of whatever was parked on this spot, or else a new one."""
        first = trail.waiting[0]
        for walk in self._walks:
            owner = self._identities.get(walk.tracklet) or walk.identity
            if owner == identity and walk.reaches(first):
                return walk
        for walk in self._walks:
            vacated = walk.parked and walk.last.seconds < first.seconds
            if vacated and walk.label == trail.label and walk.rests_at(first):
                return walk
        self._walks.append(Walk(self._camera, self._size, trail.label, first, self._tally))
        return self._walks[-1]

    def _drop(self, walk: Walk) -> None:
        self._walks.remove(walk)
        self._trails = {k: v for k, v in self._trails.items() if v.walk is not walk}

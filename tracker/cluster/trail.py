"""Where a camera stands by the updates that have arrived, so that another worker can carry on."""

from collections import deque
from dataclasses import replace

import numpy as np

from tracker.feeds.feed import Order
from tracker.sources.frame import Change
from tracker.tracking.updates import FRAME, JUST_AFTER_SECONDS, CameraUpdate, Standing, joined

_RECALLED_LOOKS = 8
LOST = "its worker was lost"


class Trail:
    def __init__(self, order: Order) -> None:
        self._order, standing = order, order.standing
        self._frames, self._seconds = standing.frames, standing.seconds
        self._size, self._clip = standing.size, standing.clip
        self._last_tracklet = standing.last_tracklet
        self._looks = deque([standing.sightings], _RECALLED_LOOKS)
        self._open: set[int] = set()
        self.report = order.report

    def add(self, update: CameraUpdate) -> None:
        if len(update.frames):
            self._frames, self._seconds, _ = update.frames[-1].tolist()
            self._size, self._clip = update.size, (self._clip, *update.clips)[-1]
        if update.looked:
            tracklets = update.sightings["tracklet"].tolist()
            self._looks.append(update.sightings)
            self._open.update(tracklets)
            self._last_tracklet = max([self._last_tracklet, *tracklets])
        self._open.difference_update(update.ended)

    def order(self) -> Order:
        """To take the camera up from here."""
        recent = joined(list(self._looks))
        standing = Standing(
            self._frames, self._seconds, self._size, self._last_tracklet, self._clip, recent
        )
        return replace(self._order, standing=standing, report=self.report)

    def cut_off(self, now: float | None) -> list[CameraUpdate]:
        """What a lost worker can no longer say: that its tracklets end, and its stream is down."""
        ended, self._open = tuple(sorted(self._open)), set()
        seconds, change = self._seconds + JUST_AFTER_SECONDS, None
        if now is not None and not self._order.archive:
            seconds = max(seconds, now)
            change = Change(seconds, LOST)
        last = CameraUpdate(self._order.camera, seconds, self._size or (0, 0), np.empty(0, FRAME))
        return [replace(last, ended=ended, change=change)] if ended or change else []

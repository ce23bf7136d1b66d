"""The site's one associator: camera updates in, in time order; ID assignments and events out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from tracker.association.numbering import Event
from tracker.association.population import Population
from tracker.inference.metadata import Label
from tracker.settings import Settings
from tracker.tracking.updates import CameraUpdate

_SETTLE_SECONDS = 1.0
_MAX_LATE_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Decisions:
    seconds: float
    assignments: dict[int, int | None] = field(default_factory=dict)
    """Tracklets whose ID changed. None withdraws it."""
    events: list[Event] = field(default_factory=list)
    """A merge also moves every older tracklet of the retired ID."""


class Associator:
    def __init__(self, settings: Settings, stranger_cosines: Mapping[Label, float]) -> None:
        """`stranger_cosines` has an entry for each class with an embedder."""
        fresh = count(1)
        self.populations = [
            Population(settings, label, stranger_cosines.get(label), fresh)
            for label in settings.classes
        ]
        self.identities: dict[int, int | None] = {}
        """The present ID of each tracklet in the window."""
        self._latest = self._settled = self._elapsed = -np.inf
        self._delays: dict[int, float] = {}

    def take(self, update: CameraUpdate) -> Decisions:
        self._advance(update)
        if self._elapsed - self._settled >= _SETTLE_SECONDS:
            self._settled = self._elapsed
            for population in self.populations:
                for tracklet in population.settle(self._latest, self._elapsed):
                    self.identities.pop(tracklet, None)
        events = [event for each in self.populations for event in each.take(update, self._elapsed)]
        return self._decisions(events)

    def finish(self) -> Decisions:
        """Solve once more with all that has come."""
        return self._decisions(
            [event for each in self.populations for event in each.revise(self._latest)]
        )

    def _advance(self, update: CameraUpdate) -> None:
        """`_elapsed` paces the solving and the window. It is capture time while updates come in
        order, and it keeps running when a host feeds one camera's past after another's present.
        """
        self._latest = max(self._latest, update.seconds)
        delay = self._delays.get(update.camera, 0.0)
        if update.seconds + delay < self._elapsed - _MAX_LATE_SECONDS:
            delay = self._delays[update.camera] = self._elapsed - update.seconds
        self._elapsed = max(self._elapsed, update.seconds + delay)

    def _decisions(self, events: list[Event]) -> Decisions:
        changed = {
            tracklet: piece.identity
            for population in self.populations
            for tracklet, piece in population.tracklets.pieces.items()
            if piece.identity != self.identities.get(tracklet)
        }
        self.identities.update(changed)
        return Decisions(self._latest, changed, events)

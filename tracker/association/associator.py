"""The site's one associator: camera updates in, in time order; ID assignments and events out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tracker.association import corrections
from tracker.association.pieces import Piece
from tracker.association.population import Population
from tracker.events.event import Event
from tracker.inference.metadata import EmbedderFacts, Label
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
    def __init__(self, settings: Settings, embedders: Mapping[Label, EmbedderFacts]) -> None:
        cosines = {label: facts.stranger_cosine for label, facts in embedders.items()}
        self.populations = {
            label: Population(settings, label, cosines.get(label), self._fresh)
            for label in settings.classes
        }
        self.last_number = 0
        """No ID up to this one is given out again."""
        self.names, self._described = settings.names, list(embedders)
        self.identities: dict[int, int | None] = {}
        """The present ID of each tracklet in the window."""
        self._latest = self._settled = self._elapsed = -np.inf
        self._delays: dict[int, float] = {}

    def take(self, update: CameraUpdate) -> Decisions:
        self._advance(update)
        if self._elapsed - self._settled >= _SETTLE_SECONDS:
            self._settled = self._elapsed
            for population in self.populations.values():
                for tracklet in population.settle(self._latest, self._elapsed):
                    self.identities.pop(tracklet, None)
        return self._decisions(
            each.take(update, self._elapsed) for each in self.populations.values()
        )

    def finish(self) -> Decisions:
        """Solve once more with all that has come."""
        return self._decisions(each.revise(self._latest) for each in self.populations.values())

    def calibrations(self) -> dict[Label, dict[str, Any]]:
        return {
            label: self.populations[label].appearance.saved(self.names) for label in self._described
        }

    def forget(self, identity: int) -> set[int]:
        """Drop an identity, and return those of its tracklets that are still open."""
        pieces = [piece for each in self.populations.values() for piece in each.forget(identity)]
        for piece in pieces:
            self.identities.pop(piece.tracklet or 0, None)
        return {piece.tracklet for piece in pieces if piece.open and piece.tracklet}

    def correct(self, event: Event, stored: Iterable[Piece]) -> None:
        """Follow an operator's merge or split, which the store has already.

        `stored` are the tracklets of the identities that it concerns.
        """
        assert event.global_id and event.other_id
        self.last_number = max(self.last_number, event.other_id)
        if event.label in self.populations:
            population = self.populations[event.label]
            if event.kind == "merged":
                corrections.merge(population, event.global_id, event.other_id)
            else:
                corrections.split(population, event.global_id, event.other_id, stored)
            self._decisions([])

    def _fresh(self) -> int:
        self.last_number += 1
        return self.last_number

    def _advance(self, update: CameraUpdate) -> None:
        """`_elapsed` paces the solving and the window. It is capture time while updates come in
        order, and it keeps running when a host feeds one camera's past after another's present.
        """
        self._latest = max(self._latest, update.seconds)
        delay = self._delays.get(update.camera, 0.0)
        if update.seconds + delay < self._elapsed - _MAX_LATE_SECONDS:
            delay = self._delays[update.camera] = self._elapsed - update.seconds
        self._elapsed = max(self._elapsed, update.seconds + delay)

    def _decisions(self, found: Iterable[list[Event]]) -> Decisions:
        events = [event for each in found for event in each]
        changed = {}
        for roster in (population.roster for population in self.populations.values()):
            for piece in roster.renamed:
                if piece.tracklet and piece.identity != self.identities.get(piece.tracklet):
                    changed[piece.tracklet] = piece.identity
            roster.renamed.clear()
        self.identities.update(changed)
        return Decisions(self._latest, changed, events)

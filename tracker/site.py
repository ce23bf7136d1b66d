"""The site's side of the engine: every camera's updates meet here."""

import numpy as np

from tracker.association.associator import Associator, Decisions
from tracker.association.numbering import Event
from tracker.inference.models import LoadedModels
from tracker.outputs.folder import RunFolder
from tracker.outputs.record import Record
from tracker.settings import Settings
from tracker.tracking.recent import RecentSightings
from tracker.tracking.updates import CameraUpdate


class Site:
    """Writes nothing without a folder."""

    def __init__(self, settings: Settings, models: LoadedModels, folder: RunFolder | None) -> None:
        self._associator = Associator(settings, models.stranger_cosines)
        self._recent = [RecentSightings(settings.tracking.rate) for _ in settings.cameras]
        self.record = Record(folder, settings, models, self.rows) if folder else None

    def take(self, update: CameraUpdate) -> list[Event]:
        if self.record:
            self.record.add(update)
        if update.looked:
            self._recent[update.camera].add(update)
        if update.looked or update.ended:
            return self._note(self._associator.take(update))
        return []

    def rows(self, camera: int, frames: np.ndarray, unconfirmed: bool = False) -> np.ndarray:
        """`ROW` records for a camera's newest frames, with the IDs as they stand."""
        return self._recent[camera].rows(frames, self._associator.identities, unconfirmed)

    def close(self) -> list[Event]:
        events = self._note(self._associator.finish())
        if self.record:
            self.record.close()
        return events

    def _note(self, decisions: Decisions) -> list[Event]:
        if self.record:
            self.record.decide(decisions)
        return decisions.events

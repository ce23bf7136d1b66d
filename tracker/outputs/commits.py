"""Decides when a run commits: once a second, and sooner for a live run's events and new IDs."""

import math

from tracker.association.associator import Associator
from tracker.outputs.record import Record
from tracker.store.database import CHUNK_SECONDS

_EVENT_SECONDS = 0.2
# Each commit cuts a chunk for every camera, so a large site's events wait longer.
_CHUNKS_A_SECOND = 100
_CALIBRATION_SECONDS = 10.0


class Commits:
    def __init__(self, record: Record, associator: Associator, live: bool) -> None:
        self._record, self._associator, self._live = record, associator, live
        wait = max(len(record.figures) / _CHUNKS_A_SECOND, _EVENT_SECONDS)
        self._event_seconds = min(wait, CHUNK_SECONDS)
        self._issued = self._reserved = associator.last_number
        self._committed = self._calibrated = -math.inf

    def commit_if_due(self) -> None:
        store, issued = self._record.store, self._associator.last_number
        wait = self._event_seconds if store.events_waiting else CHUNK_SECONDS
        # A number that was published before it was stored could be given out again after a kill.
        urgent = issued > self._reserved or store.seconds - self._committed >= wait
        if not (store.due or (self._live and urgent)):
            return
        if self._live and self._event_seconds > _EVENT_SECONDS:
            # A large site stores numbers ahead of their use, rather than commit for each.
            self._reserved = max(issued + 2 * (issued - self._issued), self._reserved)
            store.note("last_identity", self._reserved)
        self._issued, self._reserved = issued, max(issued, self._reserved)
        self._committed = store.seconds
        if self._committed - self._calibrated >= _CALIBRATION_SECONDS:
            self.save_calibration()
        self._record.commit()

    def save_calibration(self) -> None:
        calibrations = self._associator.calibrations()
        for label, calibration in calibrations.items():
            self._record.store.calibrate(label, calibration)
        if any(calibration["cameras"] for calibration in calibrations.values()):
            self._calibrated = self._record.store.seconds

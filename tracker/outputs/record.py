"""Everything that a run writes or sends while it tracks. All of it follows the store."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np

from tracker.association.associator import Decisions
from tracker.boxes import Size
from tracker.events.event import Event
from tracker.events.log import EventLog
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.outputs.figures import CameraFigures
from tracker.outputs.folder import RunFolder
from tracker.outputs.mot import MotWriter, write_final
from tracker.outputs.positions import Positions
from tracker.settings import Settings
from tracker.store.reader import StoreReader
from tracker.store.writer import StoreWriter
from tracker.tracking.updates import CameraUpdate

if TYPE_CHECKING:
    from tracker.events.mqtt import MqttFeed


class Record:
    """Carries on from whatever the folder holds. `origin` is the time of a new run's second 0."""

    def __init__(
        self,
        folder: RunFolder,
        settings: Settings,
        embedders: Mapping[Label, EmbedderFacts],
        origin: datetime | None = None,
        live: bool = False,
    ) -> None:
        self.folder = folder
        self.mqtt: MqttFeed | None = None
        self.has_audience = bool(
            settings.mot is not False or settings.serve or settings.events.positions
        )
        """Whether anything takes the live result."""
        self._settings = settings
        with ExitStack() as stack:
            self.store = StoreWriter(folder.store, settings, embedders, origin, live)
            stack.callback(self.store.close)
            self._reader = stack.enter_context(closing(StoreReader(folder.store)))
            self.origin = self._reader.origin
            self.standings = [self._reader.standing(name) for name in settings.names]
            self.figures = [CameraFigures(standing.frames) for standing in self.standings]
            self.positions = Positions(settings, self.figures)
            self._log = EventLog(folder.events, self._reader, settings.retention)
            self._mot = None
            if settings.mot is not False:
                frames = [standing.frames for standing in self.standings]
                self._mot = MotWriter(folder, "live", settings, kept_frames=frames)
            if settings.events.mqtt:
                from tracker.events import mqtt  # few runs need it

                delivered = int(self._reader.facts.get("mqtt_sequence", 0))
                self.mqtt = mqtt.MqttFeed(settings.events, folder.store, delivered, self.positions)
                stack.callback(self._stop_sending)
            self._closing = stack.pop_all()

    def add(self, update: CameraUpdate) -> None:
        self.store.add(update)
        self.figures[update.camera].add(update)

    def decide(self, decisions: Decisions, events: Iterable[Event]) -> None:
        self.store.decide(decisions, events)

    def publish(self, camera: int, frames: np.ndarray, rows: np.ndarray, size: Size) -> None:
        """The live result for some `FRAME` records."""
        if self._mot:
            self._mot.write(camera, rows)
        self.positions.show(camera, frames, rows, size)

    def commit(self) -> None:
        if self.mqtt:
            self.store.note("mqtt_sequence", self.mqtt.delivered)
        if self.store.commit():
            self._log.catch_up()
        if self._settings.retention:
            self._log.expire(self.store.seconds - self._settings.retention)

    def close(self) -> None:
        """Complete the store and the final MOT folder."""
        with self._closing:
            self.store.wait_for_rewrite()
            self.commit()
            if self._mot:
                write_final(self.folder, self._settings, self._reader)

    def _stop_sending(self) -> None:
        assert self.mqtt
        self.mqtt.close()
        self.store.note("mqtt_sequence", self.mqtt.delivered)
        self.store.commit()

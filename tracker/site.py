"""The site's side of the engine: every camera's updates meet here."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from itertools import islice

import numpy as np

from tracker.association.associator import Associator, Decisions
from tracker.association.corrections import keep_apart
from tracker.counting.counter import Counter
from tracker.errors import InputError
from tracker.events.event import Event, Kind
from tracker.events.presence import Presence
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.outputs.publisher import Publisher
from tracker.outputs.record import Record
from tracker.settings import Settings
from tracker.store import past, requests
from tracker.store.erasure import answer_when_rewritten
from tracker.store.reader import StoreReader
from tracker.tracking.recent import RecentSightings
from tracker.tracking.updates import PUBLISH_LAG_SECONDS, CameraUpdate

# Live, the lag runs on the wall clock and must also cover the delays after it is up.
_LIVE_PUBLISH_LAG_SECONDS = 0.3
_EVENT_COMMIT_SECONDS = 0.2
_CALIBRATION_SECONDS = 10.0
_REQUEST_SECONDS = 0.2


class Site:
    """Writes nothing without a record, and carries on from what one holds.

    `now` is the clock of a live run, by which the lag is measured.
    """

    def __init__(
        self,
        settings: Settings,
        embedders: Mapping[Label, EmbedderFacts],
        record: Record | None = None,
        now: Callable[[], float] | None = None,
    ) -> None:
        self.settings, self.record = settings, record
        self.associator = Associator(settings, embedders)
        self.heartbeat = time.monotonic()
        """When it last recorded anything."""
        self._names, self._now, self._embedders = settings.names, now, embedders
        self._recent = [RecentSightings(settings.tracking.rate) for _ in settings.cameras]
        self._presence = Presence(settings, self.associator.identities)
        self._counter = Counter(settings, self.associator.identities)
        lag = _LIVE_PUBLISH_LAG_SECONDS if now else PUBLISH_LAG_SECONDS
        self._publisher = Publisher(self._publish, lag)
        self._erased: set[int] = set()
        """Erased tracklets that their cameras have yet to end."""
        self._committed_number = 0
        self._committed = self._calibrated = self._asked = -math.inf
        if record and record.store.seconds > -math.inf:
            with closing(StoreReader(record.folder.store)) as store:
                self._restore(record, store)

    def take(self, update: CameraUpdate) -> list[Event]:
        """Returns the merges and splits that it leads to."""
        if self._erased:
            update, self._erased = update.without(self._erased), self._erased - set(update.ended)
        if self.record:
            self._publisher.advance(update.seconds)
            self._publisher.add(update)
            self.record.add(update)
        if update.looked:
            self._recent[update.camera].add(update)
        decisions = Decisions(update.seconds)
        if update.looked or update.ended:
            decisions = self.associator.take(update)
        if self.record:
            self._record(decisions, self._happenings(update, decisions))
        return decisions.events

    def tick(self) -> None:
        """For a live run, whose time passes even when no camera speaks."""
        assert self.record and self._now
        now = self._now()
        self._publisher.advance(now)
        self.record.store.advance(now)
        self._record(Decisions(now), self._presence.expire(now) + self._counted(now))

    def attend(self) -> None:
        """Now and then, see to a request from another process."""
        assert self.record
        self.heartbeat = time.monotonic()
        if self.heartbeat - self._asked >= _REQUEST_SECONDS and not self.record.store.rewriting:
            self._asked = self.heartbeat
            for request, answer in islice(requests.waiting(self.record.folder), 1):
                try:
                    if "erase" in request:
                        self._erase(self.record, request["erase"], answer)
                    else:
                        self._correct(self.record, request, answer)
                except InputError as error:
                    answer({"refused": str(error)})

    def rows(self, camera: int, frames: np.ndarray, unconfirmed: bool = False) -> np.ndarray:
        """`ROW` records for a camera's newest frames, with the IDs as they stand."""
        return self._recent[camera].rows(frames, self.associator.identities, unconfirmed)

    def close(self) -> list[Event]:
        decisions = self.associator.finish()
        if self.record:
            with closing(self.record):
                self._retire_merged(decisions.events)
                last = self._presence.expire(math.inf) + self._counted(math.inf)
                self.record.decide(decisions, decisions.events + last)
                self._save_calibration(self.record)
                self._publisher.advance(math.inf)
        return decisions.events

    def _happenings(self, update: CameraUpdate, decisions: Decisions) -> list[Event]:
        self._retire_merged(decisions.events)
        self._counter.take(update)
        events = decisions.events + self._presence.take(update) + self._counted(update.seconds)
        if change := update.change:
            name = self._names[update.camera]
            kind: Kind = "camera_down" if change.failure else "camera_up"
            events.append(Event(kind, change.seconds, camera=name, detail=change.failure))
        return events

    def _counted(self, seconds: float) -> list[Event]:
        if not (self._counter and self.record):
            return []
        events, passages = self._counter.collect(seconds)
        self.record.store.count(passages)
        return events

    def _retire_merged(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.kind == "merged" and event.global_id:
                self._retire(event.global_id, event.other_id)

    def _retire(self, identity: int, successor: int | None) -> None:
        self._presence.forget(identity)
        self._counter.rename(identity, successor)

    def _record(self, decisions: Decisions, events: Iterable[Event]) -> None:
        """Commit once a second, and sooner for a live run's events and new IDs."""
        record = self.record
        assert record
        record.decide(decisions, events)
        waited = record.store.seconds - self._committed
        # A number that was published before it was stored could be given out again after a kill.
        urgent = self._now and (
            self.associator.last_number > self._committed_number
            or waited >= (_EVENT_COMMIT_SECONDS if record.store.events_waiting else 1)
        )
        if record.store.due or urgent:
            self._committed = record.store.seconds
            self._committed_number = self.associator.last_number
            if self._committed - self._calibrated >= _CALIBRATION_SECONDS:
                self._save_calibration(record)
            record.commit()
        self.attend()

    def _save_calibration(self, record: Record) -> None:
        calibrations = self.associator.calibrations()
        for label, calibration in calibrations.items():
            record.store.calibrate(label, calibration)
        if any(calibration["cameras"] for calibration in calibrations.values()):
            self._calibrated = record.store.seconds

    def _publish(self, camera: int, frames: np.ndarray) -> None:
        assert self.record
        if self.record.has_audience:
            rows = self.rows(camera, frames)
            self.record.publish(camera, frames, rows, self._recent[camera].size)
        if self._now:
            self.record.figures[camera].add_lags(self._now() - frames["seconds"])

    def _erase(self, record: Record, number: int, answer: requests.Answer) -> None:
        erased, rewrite = record.store.erase(number)
        self._erased |= self.associator.forget(erased.global_id)
        self._retire(erased.global_id, None)
        answer_when_rewritten(erased, rewrite, answer)

    def _correct(self, record: Record, request: requests.Message, answer: requests.Answer) -> None:
        event = record.store.correct(request, self.associator.last_number)
        assert event.label and event.global_id and event.other_id
        embedder, both = self._embedders.get(event.label), (event.global_id, event.other_id)
        with closing(StoreReader(record.folder.store)) as store:
            stored = past.tracklets(store, event.label, embedder, self._names, -math.inf, both)
            self.associator.correct(event, stored)
        self._retire_merged([event])
        record.commit()
        answer({"global_id": event.other_id})

    def _restore(self, record: Record, store: StoreReader) -> None:
        self.associator.last_number = int(store.facts.get("last_identity", 0))
        # Twice as far back, so that someone last seen long ago still has some tracklets.
        since = record.store.seconds - 2 * self.settings.remembered_seconds
        unsettled = past.unsettled(store, record.store.seconds - self.settings.association.window)
        for label, embedder in self._embedders.items():
            population = self.associator.populations[label]
            pieces = past.tracklets(store, label, embedder, self._names, since)
            population.restore(past.calibration(store, label, embedder), pieces, unsettled)
            for pair in past.kept_apart(store, label):
                keep_apart(population, *pair)
        sightings = past.last_seen(store, since)
        self._presence.restore(sightings, past.still_in_view(store, sightings))
        self._counter.number_after(int(store.facts.get("last_passage", 0)))
        exits, stays = past.cut_stays(store)
        record.decide(Decisions(record.store.seconds), exits)
        record.store.count(stays)

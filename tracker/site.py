"""The site's side of the engine: every camera's updates meet here."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing

import numpy as np

from tracker.association.associator import Associator, Decisions
from tracker.counting.counter import Counter
from tracker.events.event import Event, Kind
from tracker.events.presence import Presence
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.outputs.commits import Commits
from tracker.outputs.desk import Desk
from tracker.outputs.publisher import Publisher
from tracker.outputs.record import Record
from tracker.settings import Settings
from tracker.store import past
from tracker.store.reader import StoreReader
from tracker.tracking.recent import RecentSightings
from tracker.tracking.updates import PUBLISH_LAG_SECONDS, CameraUpdate

# Live, the lag runs on the wall clock and must also cover the delays after it is up.
_LIVE_PUBLISH_LAG_SECONDS = 0.3
_TICK_SECONDS = 0.005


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
        self._names, self._now, self._ticked = settings.names, now, -math.inf
        self._recent = [RecentSightings(settings.tracking.rate) for _ in settings.cameras]
        self._presence = Presence(settings, self.associator.identities)
        self._counter = Counter(settings, self.associator.identities)
        lag = _LIVE_PUBLISH_LAG_SECONDS if now else PUBLISH_LAG_SECONDS
        self._publisher = Publisher(self._publish, lag)
        if record:
            if record.store.seconds > -math.inf:
                self._restore(record, embedders)
            self._commits = Commits(record, self.associator, live=bool(now))
            self._desk = Desk(record, self.associator, embedders, self._retire)

    def take(self, update: CameraUpdate) -> list[Event]:
        """Returns the merges and splits that it leads to."""
        if self.record:
            update = self._desk.without_erased(update)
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
        if (now := self._now()) - self._ticked < _TICK_SECONDS:
            return
        self._ticked = now
        self._publisher.advance(now)
        self.record.store.advance(now)
        self._record(Decisions(now), self._presence.expire(now) + self._counted(now))

    def attend(self) -> None:
        """Show that it is alive, and see to an operator's request if one waits."""
        self.heartbeat = time.monotonic()
        self._desk.attend()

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
                self._commits.save_calibration()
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
        assert self.record
        self.record.decide(decisions, events)
        self._commits.commit_if_due()
        self.attend()

    def _publish(self, camera: int, frames: np.ndarray) -> None:
        assert self.record
        if self.record.has_audience:
            rows = self.rows(camera, frames)
            self.record.publish(camera, frames, rows, self._recent[camera].size)
        if self._now:
            self.record.figures[camera].add_lags(self._now() - frames["seconds"])

    def _restore(self, record: Record, embedders: Mapping[Label, EmbedderFacts]) -> None:
        # Twice as far back, so that someone last seen long ago still has some tracklets.
        since = record.store.seconds - 2 * self.settings.remembered_seconds
        recent = record.store.seconds - self.settings.association.window
        with closing(StoreReader(record.folder.store)) as store:
            past.restore_associator(store, self.associator, embedders, since, recent)
            sightings = past.last_seen(store, since)
            self._presence.restore(sightings, past.still_in_view(store, sightings))
            self._counter.number_after(int(store.facts.get("last_passage", 0)))
            exits, stays = past.cut_stays(store)
        record.decide(Decisions(record.store.seconds), exits)
        record.store.count(stays)

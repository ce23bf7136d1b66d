"""The store's one writer. It commits once for each second of capture time."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from tracker.association.associator import Decisions
from tracker.boxes import Floats
from tracker.inference.metadata import LABELS
from tracker.store import database
from tracker.tracking.updates import CameraUpdate

CHUNK_SECONDS = 1.0
"""No chunk of boxes spans more than this."""


class StoreWriter:
    def __init__(self, path: Path, cameras: Sequence[str], facts: Mapping[str, str]) -> None:
        self._db = database.create(path)
        self._db.executemany("INSERT INTO run VALUES (?, ?)", facts.items())
        self._db.executemany("INSERT INTO cameras (id, name) VALUES (?, ?)", enumerate(cameras))
        self._db.commit()
        self._updates: dict[int, list[CameraUpdate]] = defaultdict(list)
        self._decisions: list[Decisions] = []
        self._looks: dict[int, tuple[Floats, float]] = {}
        """The weighted sum of each open tracklet's vectors, and its weight."""

    def add(self, update: CameraUpdate) -> None:
        waiting = self._updates[update.camera]
        if waiting and update.seconds - waiting[0].seconds >= CHUNK_SECONDS:
            self._commit()
        self._updates[update.camera].append(update)

    def decide(self, decisions: Decisions) -> None:
        if decisions.assignments or decisions.events:
            self._decisions.append(decisions)

    def close(self) -> None:
        try:
            self._commit()
            # One file that opens on read-only media. While a reader has it open, WAL mode stays.
            with suppress(sqlite3.OperationalError):
                self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
        finally:
            self._db.close()

    def _commit(self) -> None:
        waiting, self._updates = self._updates, defaultdict(list)
        decided, self._decisions = self._decisions, []
        with self._db:
            for camera, updates in waiting.items():
                self._write_frames(camera, updates)
                self._write_boxes(camera, np.concatenate([u.sightings for u in updates]))
                self._write_views(updates)
            for decisions in decided:
                self._write_decisions(decisions)

    def _write_frames(self, camera: int, updates: list[CameraUpdate]) -> None:
        frames = np.concatenate([update.frames for update in updates])
        if len(frames):
            chunk = (camera, frames["seconds"][0], frames.tobytes())
            self._db.execute("INSERT INTO frames VALUES (?, ?, ?)", chunk)
            self._db.execute(
                "UPDATE cameras SET width = ?, height = ? WHERE id = ? AND width IS NULL",
                (*updates[0].size, camera),
            )

    def _write_boxes(self, camera: int, sightings: np.ndarray) -> None:
        for tracklet in np.unique(sightings["tracklet"]).tolist():
            own = sightings[sightings["tracklet"] == tracklet]
            start, end = own["seconds"][[0, -1]]
            self._db.execute(
                "INSERT INTO tracklets VALUES (?, ?, ?, ?, ?, NULL)"
                " ON CONFLICT DO UPDATE SET end_seconds = excluded.end_seconds",
                (tracklet, camera, LABELS[own["label"][0]], start, end),
            )
            chunk = (tracklet, camera, start, own.tobytes())
            self._db.execute("INSERT INTO boxes VALUES (?, ?, ?, ?)", chunk)

    def _write_views(self, updates: list[CameraUpdate]) -> None:
        views = [view for update in updates for view in update.views]
        for view in views:
            total, weight = self._looks.get(view.tracklet, (np.zeros(()), 0.0))
            self._looks[view.tracklet] = total + view.vector * view.weight, weight + view.weight
            if view.jpeg:
                crop = (view.tracklet, view.weight, view.jpeg)
                self._db.execute("INSERT OR REPLACE INTO crops VALUES (?, ?, ?)", crop)
        for tracklet in dict.fromkeys(view.tracklet for view in views):
            total, weight = self._looks[tracklet]
            row = (tracklet, weight, (total / weight).astype("<f2").tobytes())
            self._db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", row)
        for tracklet in (tracklet for update in updates for tracklet in update.ended):
            self._looks.pop(tracklet, None)

    def _write_decisions(self, decisions: Decisions) -> None:
        self._assign(decisions.seconds, decisions.assignments)
        for event in decisions.events:
            self._db.execute(
                "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)",
                (event.seconds, event.kind, event.label, event.global_id, event.other_id),
            )
            if event.kind == "merged":
                older = self._db.execute(
                    "SELECT id FROM tracklets WHERE global_id = ?", (event.global_id,)
                )
                self._assign(event.seconds, {tracklet: event.other_id for (tracklet,) in older})

    def _assign(self, seconds: float, assignments: Mapping[int, int | None]) -> None:
        rows = [(seconds, tracklet, identity) for tracklet, identity in assignments.items()]
        self._db.executemany("INSERT INTO assignments VALUES (NULL, ?, ?, ?)", rows)
        self._db.executemany("UPDATE tracklets SET global_id = ?3 WHERE id = ?2", rows)

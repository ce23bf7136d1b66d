"""Writes a second or so of one camera's updates into the store's tables."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np

from tracker.boxes import Floats
from tracker.inference.metadata import LABELS, Label
from tracker.store.database import FOLLOWS, REVISION, UPDATE, VECTOR, view_type
from tracker.tracking.updates import CameraUpdate, View, joined


class ChunkWriter:
    """`embedders` gives the row of each class's model."""

    def __init__(
        self, db: sqlite3.Connection, embedders: Mapping[Label, int], keep_views: bool
    ) -> None:
        self._db, self._embedders, self._keep_views = db, embedders, keep_views
        self._looks: dict[int, tuple[Floats, float]] = {}
        """The weighted sum of each open tracklet's vectors, and its weight."""

    def write(self, camera: int, updates: Sequence[CameraUpdate]) -> None:
        """`camera` is its row in the store."""
        self._write_frames(camera, updates)
        views: dict[int, list[tuple[float, View]]] = defaultdict(list)
        follows: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for update in updates:
            for view in update.views:
                views[view.tracklet].append((update.seconds, view))
            for new, old, odds in update.follows:
                follows[new].append((old, odds))
        sightings = joined([update.sightings for update in updates])
        for tracklet in sorted(set(sightings["tracklet"].tolist())):
            own = sightings[sightings["tracklet"] == tracklet]
            label, (start, end) = LABELS[own["label"][0]], own["seconds"][[0, -1]].tolist()
            self._db.execute(
                f"INSERT INTO tracklets VALUES (?, ?, ?, ?, ?, NULL, ?, NULL, NULL, {REVISION})"
                " ON CONFLICT DO UPDATE"
                " SET end_seconds = excluded.end_seconds, revision = excluded.revision",
                (tracklet, camera, label, start, end, np.array(follows[tracklet], FOLLOWS).data),
            )
            packed = self._write_views(tracklet, label, views[tracklet])
            chunk = (tracklet, camera, start, own.tobytes(), packed)
            self._db.execute("INSERT INTO boxes VALUES (?, ?, ?, ?, ?)", chunk)
        closed = [(update.seconds, tracklet) for update in updates for tracklet in update.ended]
        self._db.executemany("UPDATE tracklets SET closed_seconds = ? WHERE id = ?", closed)
        for _, tracklet in closed:
            self._looks.pop(tracklet, None)

    def _write_frames(self, camera: int, updates: Sequence[CameraUpdate]) -> None:
        frames = joined([update.frames for update in updates])
        marks = np.array([(u.seconds, len(u.frames), u.looked) for u in updates], UPDATE)
        chunk = (camera, updates[0].seconds, frames.tobytes(), marks.tobytes())
        self._db.execute("INSERT INTO frames VALUES (?, ?, ?, ?)", chunk)
        clips = [(camera, *astuple(clip)) for update in updates for clip in update.clips]
        self._db.executemany("INSERT OR REPLACE INTO clips VALUES (?, ?, ?, ?, ?)", clips)
        if len(frames):
            self._db.execute(
                "UPDATE cameras SET width = ?, height = ?, frames = ?, seconds = ? WHERE id = ?",
                (*updates[-1].size, *frames[["number", "seconds"]][-1].tolist(), camera),
            )

    def _write_views(
        self, tracklet: int, label: Label, views: Sequence[tuple[float, View]]
    ) -> bytes | None:
        """Bring its mean vector and best crop up to date, and return the views as a blob."""
        if not views:
            return None
        total, weight = self._looks.get(tracklet, (np.zeros(()), 0.0))
        for _, view in views:
            total, weight = total + view.vector * view.weight, weight + view.weight
        self._looks[tracklet] = total, weight
        row = (tracklet, self._embedders[label], weight, (total / weight).astype(VECTOR).tobytes())
        self._db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", row)
        for best in [view for _, view in views if view.jpeg][-1:]:
            crop = (tracklet, best.weight, best.jpeg)
            self._db.execute("INSERT OR REPLACE INTO crops VALUES (?, ?, ?)", crop)
        if not self._keep_views:
            return None
        records = [(seconds, view.weight, view.vector) for seconds, view in views]
        return np.array(records, view_type(len(total))).tobytes()

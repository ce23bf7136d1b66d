"""Writes a second or so of one camera's updates into the store's tables."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple

import numpy as np

from tracker.boxes import Floats
from tracker.inference.metadata import LABELS, Label
from tracker.store.database import FOLLOWS, REVISION, UPDATE, VECTOR, view_type
from tracker.tracking.updates import SIGHTING, CameraUpdate, View, joined

_NO_VECTOR = np.zeros((), np.float32)
_STATEMENTS = {
    "frames": "INSERT INTO frames VALUES (?, ?, ?, ?)",
    "clips": "INSERT OR REPLACE INTO clips VALUES (?, ?, ?, ?, ?)",
    "cameras": "UPDATE cameras SET width = ?, height = ?, frames = ?, seconds = ? WHERE id = ?",
    "tracklets": f"INSERT INTO tracklets VALUES (?, ?, ?, ?, ?, NULL, ?, NULL, NULL, {REVISION})"
    " ON CONFLICT DO UPDATE SET end_seconds = excluded.end_seconds, revision = excluded.revision",
    "vectors": "INSERT INTO vectors VALUES (?, ?, ?, ?)"
    " ON CONFLICT DO UPDATE SET weight = excluded.weight, vector = excluded.vector",
    "crops": "INSERT OR REPLACE INTO crops VALUES (?, ?, ?)",
    "boxes": "INSERT INTO boxes VALUES (?, ?, ?, ?, ?)",
    "closed": "UPDATE tracklets SET closed_seconds = ? WHERE id = ?",
}


class ChunkWriter:
    """`embedders` gives the row of each class's model."""

    def __init__(
        self, db: sqlite3.Connection, embedders: Mapping[Label, int], keep_views: bool
    ) -> None:
        self._db, self._embedders, self._keep_views = db, embedders, keep_views
        self._looks: dict[int, tuple[Floats, float]] = {}
        """The weighted sum of each open tracklet's vectors, and its weight."""
        self._rows: dict[str, list[tuple[object, ...]]] = defaultdict(list)

    def write(self, chunks: Iterable[tuple[int, Sequence[CameraUpdate]]]) -> None:
        """Each is a camera's row in the store, and a second or so of its updates."""
        self._rows.clear()
        for camera, updates in chunks:
            self._add_frames(camera, updates)
            self._add_tracklets(camera, updates)
        for table, statement in _STATEMENTS.items():
            self._db.executemany(statement, self._rows[table])

    def _add_frames(self, camera: int, updates: Sequence[CameraUpdate]) -> None:
        frames = joined([update.frames for update in updates])
        marks = np.array([(u.seconds, len(u.frames), u.looked) for u in updates], UPDATE)
        self._rows["frames"].append((camera, updates[0].seconds, frames.tobytes(), marks.tobytes()))
        self._rows["clips"] += [(camera, *astuple(c)) for update in updates for c in update.clips]
        if len(frames):
            number, seconds, _ = frames[-1].tolist()
            self._rows["cameras"].append((*updates[-1].size, number, seconds, camera))

    def _add_tracklets(self, camera: int, updates: Sequence[CameraUpdate]) -> None:
        views: dict[int, list[tuple[float, View]]] = defaultdict(list)
        follows: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for update in updates:
            for view in update.views:
                views[view.tracklet].append((update.seconds, view))
            for new, old, odds in update.follows:
                follows[new].append((old, odds))
        sightings = joined([update.sightings for update in updates])
        sightings = sightings.take(sightings["tracklet"].argsort(kind="stable"))
        times, labels = sightings["seconds"].tolist(), sightings["label"].tolist()
        records, first = sightings.tobytes(), 0
        for tracklet, count in Counter(sightings["tracklet"].tolist()).items():
            label, start, end = LABELS[labels[first]], times[first], times[first + count - 1]
            earlier = np.array(follows[tracklet], FOLLOWS).tobytes() if tracklet in follows else b""
            self._rows["tracklets"].append((tracklet, camera, label, start, end, earlier))
            own = records[first * SIGHTING.itemsize : (first + count) * SIGHTING.itemsize]
            packed = self._add_views(tracklet, label, views[tracklet])
            self._rows["boxes"].append((tracklet, camera, start, own, packed))
            first += count
        for update in updates:
            for tracklet in update.ended:
                self._rows["closed"].append((update.seconds, tracklet))
                self._looks.pop(tracklet, None)

    def _add_views(
        self, tracklet: int, label: Label, views: Sequence[tuple[float, View]]
    ) -> bytes | None:
        """Bring its mean vector and best crop up to date, and return the views as a blob."""
        if not views:
            return None
        total, weight = self._looks.get(tracklet, (_NO_VECTOR, 0.0))
        for _, view in views:
            total, weight = total + view.vector * view.weight, weight + view.weight
        self._looks[tracklet] = total, weight
        mean = (total / weight).astype(VECTOR).tobytes()
        self._rows["vectors"].append((tracklet, self._embedders[label], weight, mean))
        for best in [view for _, view in views if view.jpeg][-1:]:
            self._rows["crops"].append((tracklet, best.weight, best.jpeg))
        if not self._keep_views:
            return None
        records = [(seconds, view.weight, view.vector) for seconds, view in views]
        return np.array(records, view_type(len(total))).tobytes()

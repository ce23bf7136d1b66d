"""Reads a run's camera updates back, exactly as its associator took them."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from tracker.sources.frame import Clip
from tracker.store.database import FOLLOWS, UPDATE, VECTOR, view_type
from tracker.store.reader import StoreReader
from tracker.tracking.updates import FRAME, SIGHTING, CameraUpdate, View


@dataclass(slots=True)
class _Moment:
    follows: list[tuple[int, int, float]] = field(default_factory=list)
    views: list[View] = field(default_factory=list)


def stored_updates(store: StoreReader, names: Sequence[str]) -> Iterator[CameraUpdate]:
    """Of these cameras, in capture order."""
    cameras = [_of_camera(store, index, name) for index, name in enumerate(names)]
    return heapq.merge(*cameras, key=lambda update: (update.seconds, update.camera))


def has_views(store: StoreReader) -> bool:
    """Whether every tracklet with a vector also has the views that it is the mean of."""
    return not store.db.execute(
        "SELECT 1 FROM vectors WHERE NOT EXISTS"
        " (SELECT 1 FROM boxes WHERE tracklet = vectors.tracklet AND views IS NOT NULL)"
    ).fetchone()


def _of_camera(store: StoreReader, index: int, name: str) -> Iterator[CameraUpdate]:
    row, *size = store.db.execute(
        "SELECT id, width, height FROM cameras WHERE name = ?", (name,)
    ).fetchone()
    clips = tuple(
        Clip(*values)
        for _, *values in store.db.execute("SELECT * FROM clips WHERE camera = ?", (row,))
    )
    closing: list[tuple[float, int]] = []
    for records, marks in store.db.execute(
        "SELECT records, updates FROM frames WHERE camera = ? ORDER BY start_seconds, rowid", (row,)
    ):
        frames, updates = np.frombuffer(records, FRAME), np.frombuffer(marks, UPDATE).tolist()
        sightings, moments = _chunk(store, row, updates[0][0], updates[-1][0], closing)
        for seconds, count, looked in updates:
            ended = []
            while closing and closing[0][0] <= seconds:
                ended.append(heapq.heappop(closing)[1])
            moment = moments[seconds] if looked else _Moment()
            yield CameraUpdate(
                index,
                seconds,
                tuple(size),
                frames[:count],
                looked,
                sightings[(sightings["seconds"] == seconds) & looked],
                tuple(moment.follows),
                tuple(moment.views),
                tuple(sorted(ended)),
                clips,
            )
            frames, clips = frames[count:], ()


def _chunk(
    store: StoreReader, camera: int, first: float, last: float, closing: list[tuple[float, int]]
) -> tuple[np.ndarray, dict[float, _Moment]]:
    """A chunk's sightings, and what came with them. New tracklets are added to `closing`."""
    moments: dict[float, _Moment] = defaultdict(_Moment)
    rows = store.db.execute(
        "SELECT records, id, boxes.start_seconds = tracklets.start_seconds, boxes.start_seconds,"
        " coalesce(closed_seconds, end_seconds + 1e-6), follows, views, length(vector),"
        " quality, jpeg FROM boxes JOIN tracklets ON id = boxes.tracklet"
        " LEFT JOIN vectors USING (tracklet) LEFT JOIN crops USING (tracklet)"
        " WHERE boxes.camera = ? AND boxes.start_seconds BETWEEN ? AND ? ORDER BY id",
        (camera, first, last),
    ).fetchall()
    for _, tracklet, is_new, start, closed, follows, views, width, quality, jpeg in rows:
        if is_new:
            heapq.heappush(closing, (closed, tracklet))
            earlier = np.frombuffer(follows, FOLLOWS).tolist()
            moments[start].follows += [(tracklet, old, odds) for old, odds in earlier]
        if views:
            for seconds, weight, vector in np.frombuffer(
                views, view_type(width // VECTOR.itemsize)
            ):
                best = jpeg if weight == quality else None
                view = View(tracklet, vector.astype(np.float32), float(weight), best)
                moments[seconds].views.append(view)
    return np.frombuffer(b"".join(row[0] for row in rows), SIGHTING), moments

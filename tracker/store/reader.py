"""Reads a run's final result from its store, a page at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tracker.store import database
from tracker.store.writer import CHUNK_SECONDS
from tracker.tracking.paths import CONTEXT_SECONDS, boxes_in_frames
from tracker.tracking.updates import FRAME, SIGHTING

_CHUNKS_A_PAGE = 60
# An object is, on average, in view for half a look before and after it is detected.
_EXTENSION_SECONDS = 0.1


class StoreReader:
    def __init__(self, path: Path) -> None:
        self._db = database.open_to_read(path)

    def close(self) -> None:
        self._db.close()

    def final_rows(self, camera: int) -> Iterator[np.ndarray]:
        """Pages of `ROW` records with final IDs, in frame order."""
        size = self._db.execute(
            "SELECT width, height FROM cameras WHERE id = ?", (camera,)
        ).fetchone()
        chunks = self._db.execute(
            "SELECT records FROM frames WHERE camera = ? ORDER BY start_seconds", (camera,)
        )
        while page := chunks.fetchmany(_CHUNKS_A_PAGE):
            frames = np.frombuffer(b"".join(records for (records,) in page), FRAME)
            first, last = frames["seconds"][[0, -1]]
            found = self._db.execute(
                "SELECT global_id, records FROM boxes JOIN tracklets ON tracklets.id = tracklet"
                " WHERE boxes.camera = ? AND boxes.start_seconds BETWEEN ? AND ?"
                " AND global_id IS NOT NULL",
                (camera, first - CONTEXT_SECONDS - CHUNK_SECONDS, last + CONTEXT_SECONDS),
            ).fetchall()
            sightings = np.frombuffer(b"".join(records for _, records in found), SIGHTING)
            identities = np.repeat(
                np.array([identity for identity, _ in found], int),
                np.array([len(records) // SIGHTING.itemsize for _, records in found], int),
            )
            yield boxes_in_frames(frames, sightings, identities, size, _EXTENSION_SECONDS)

    def count_identities(self, camera: int | None = None) -> dict[str, int]:
        """Distinct final IDs in each class, on the whole site or in one camera."""
        return dict(
            self._db.execute(
                "SELECT label, count(DISTINCT global_id) FROM tracklets"
                " WHERE ?1 IS NULL OR camera = ?1 GROUP BY label",
                (camera,),
            )
        )

    def current_id(self, global_id: int) -> int:
        """The identity that a number leads to, through any merges."""
        query = "SELECT other_id FROM events WHERE kind = 'merged' AND global_id = ?"
        while merged := self._db.execute(query, (global_id,)).fetchone():
            (global_id,) = merged
        return global_id

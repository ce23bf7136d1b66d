"""Reads a run's results from its store. Cameras are given by name."""

import json
import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tracker.settings import Settings
from tracker.settings.camera import Camera
from tracker.sources.frame import Clip
from tracker.store import database
from tracker.store.database import CHUNK_SECONDS, UPDATE
from tracker.store.numbers import MissingError
from tracker.tracking.paths import CONTEXT_SECONDS, boxes_in_frames
from tracker.tracking.updates import FRAME, SIGHTING, Standing

EVENT_SCHEMA = 1
_EVENT_FIELDS = ("class", "global_id", "other_id", "camera", "from_camera", "detail", "place")
_CHUNKS_A_PAGE = 60
# An object is, on average, in view for half a look before and after it is detected.
_EXTENSION_SECONDS = 0.1


class StoreReader:
    """A `steady` one goes on seeing the store as it first was, whatever is written meanwhile."""

    def __init__(self, path: Path, steady: bool = False) -> None:
        self.db = database.open_to_read(path)
        if steady:
            self.db.execute("BEGIN")
        self.facts: dict[str, str] = dict(self.db.execute("SELECT key, value FROM run"))
        """The table `run`, as it was when this was opened."""
        origin = self.facts.get("origin")
        self.origin = datetime.fromisoformat(origin) if origin else None

    def close(self) -> None:
        self.db.close()

    @cached_property
    def settings(self) -> Settings:
        """Those of its latest start."""
        return _saved_settings(self.facts["settings"])

    @cached_property
    def cameras(self) -> dict[int, str]:
        """The name of each row of the table `cameras`, which keeps those of earlier starts."""
        return dict(self.db.execute("SELECT id, name FROM cameras ORDER BY id"))

    def camera_row(self, name: str) -> int:
        for row, known in self.cameras.items():
            if known == name:
                return row
        names = ", ".join(list(self.cameras.values())[:20])
        raise MissingError(f'unknown camera "{name[:80]}"; the cameras are {names}')

    def setup(self, name: str) -> Camera:
        """A camera's settings. One that only an earlier start had is left with its name alone."""
        self.camera_row(name)
        own = [camera for camera in self.settings.cameras if camera.name == name]
        return own[0] if own else Camera.model_validate({"name": name})

    def span(self) -> tuple[float, float]:
        """The first and the last capture time that it holds."""
        first, last = self.db.execute(
            "SELECT min((SELECT min(start_seconds) FROM frames WHERE camera = id)), max(seconds)"
            " FROM cameras"
        ).fetchone()
        return first or 0.0, last or 0.0

    def time_of(self, seconds: float) -> str | None:
        """A capture time in UTC, if the run has a date."""
        if self.origin is None:
            return None
        moment = self.origin + timedelta(seconds=seconds)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def standing(self, camera: str) -> Standing:
        """Where a camera left off."""
        row, width, height, frames, seconds = self._camera(camera)
        chunks = self.db.execute(
            "SELECT records FROM boxes WHERE camera = ? AND start_seconds >= ?"
            " ORDER BY start_seconds",
            (row, (seconds or 0) - 2 * CHUNK_SECONDS),
        )
        return Standing(
            frames,
            -math.inf if seconds is None else seconds,
            (width, height) if width else None,
            int(self.facts.get("last_tracklet", 0)),
            self.clip_of(camera, math.inf),
            np.frombuffer(b"".join(records for (records,) in chunks), SIGHTING),
        )

    def clip_of(self, camera: str, frame: float) -> Clip | None:
        """The last of a camera's recordings to begin by a frame's number."""
        clip = self.db.execute(
            "SELECT path, start_seconds, first_frame, skipped_frames FROM clips"
            " WHERE camera = ? AND first_frame <= ? ORDER BY first_frame DESC",
            (self._camera(camera)[0], frame),
        ).fetchone()
        return Clip(*clip) if clip else None

    def frames(self, camera: str, since_seconds: float, until_seconds: float) -> np.ndarray:
        """Its `FRAME` records between two times, both included."""
        chunks = self.db.execute(
            "SELECT records FROM frames WHERE camera = ? AND start_seconds BETWEEN ? AND ?"
            " ORDER BY start_seconds",
            (self._camera(camera)[0], since_seconds - CHUNK_SECONDS, until_seconds + CHUNK_SECONDS),
        )
        frames = np.frombuffer(b"".join(records for (records,) in chunks), FRAME)
        return frames[(frames["seconds"] >= since_seconds) & (frames["seconds"] <= until_seconds)]

    def final_rows(self, camera: str, since_seconds: float = -math.inf) -> Iterator[np.ndarray]:
        """Pages of `ROW` records with final IDs, in frame order, from about a time."""
        chunks = self.db.execute(
            "SELECT records FROM frames WHERE camera = ? AND start_seconds >= ?"
            " AND length(records) ORDER BY start_seconds",
            (self._camera(camera)[0], since_seconds - CHUNK_SECONDS),
        )
        while page := chunks.fetchmany(_CHUNKS_A_PAGE):
            frames = np.frombuffer(b"".join(records for (records,) in page), FRAME)
            yield self.rows_in(camera, frames)

    def rows_in(self, camera: str, frames: np.ndarray) -> np.ndarray:
        """`ROW` records with final IDs, for one or more of a camera's `FRAME` records."""
        row, width, height, _, _ = self._camera(camera)
        first, last = frames["seconds"][[0, -1]]
        found = self.db.execute(
            "SELECT global_id, records FROM boxes JOIN tracklets ON tracklets.id = tracklet"
            " WHERE boxes.camera = ? AND boxes.start_seconds BETWEEN ? AND ?"
            " AND global_id IS NOT NULL",
            (row, first - CONTEXT_SECONDS - CHUNK_SECONDS, last + CONTEXT_SECONDS),
        ).fetchall()
        sightings = np.frombuffer(b"".join(records for _, records in found), SIGHTING)
        identities = np.repeat(
            np.array([identity for identity, _ in found], int),
            np.array([len(records) // SIGHTING.itemsize for _, records in found], int),
        )
        last_look = self._last_look(row)
        ahead = np.where(sightings["seconds"] < last_look, _EXTENSION_SECONDS, CHUNK_SECONDS)
        return boxes_in_frames(frames, sightings, identities, (width, height), ahead)

    def count_identities(self) -> dict[str | None, dict[str, int]]:
        """Distinct final IDs in each class, for each camera and, under None, the whole site."""
        counts: dict[str | None, dict[str, int]] = {}
        for camera, label, count in self.db.execute(
            "WITH seen AS (SELECT DISTINCT camera, label, global_id FROM tracklets)"
            " SELECT name, label, count(global_id) FROM seen JOIN cameras ON id = camera"
            " GROUP BY name, label"
            " UNION ALL SELECT NULL, label, count(DISTINCT global_id) FROM seen GROUP BY label"
        ):
            counts.setdefault(camera, {})[label] = count
        return counts

    def events(self, after: int, limit: int) -> list[dict[str, Any]]:
        """The next events after a sequence number, as docs/events.md describes them."""
        rows = self.db.execute(
            "SELECT * FROM events WHERE sequence > ? ORDER BY sequence LIMIT ?", (after, limit)
        )
        return [
            {
                "schema": EVENT_SCHEMA,
                "sequence": sequence,
                "kind": kind,
                "seconds": round(seconds, 3),
                "time": self.time_of(seconds),
                **dict(zip(_EVENT_FIELDS, rest, strict=True)),
            }
            for sequence, kind, seconds, *rest in rows
        ]

    def _last_look(self, camera: int) -> float:
        """Whoever was in view then stays for the few frames that are left."""
        query = "SELECT updates FROM frames WHERE camera = ? ORDER BY start_seconds DESC"
        for (marks,) in self.db.execute(query, (camera,)):
            updates = np.frombuffer(marks, UPDATE)
            if updates["looked"].any():
                return float(updates["seconds"][updates["looked"]][-1])
        return math.inf

    def _camera(self, name: str) -> tuple[Any, ...]:
        query = "SELECT id, width, height, frames, seconds FROM cameras WHERE name = ?"
        return self.db.execute(query, (name,)).fetchone()


@lru_cache(maxsize=4)
def _saved_settings(saved: str) -> Settings:
    return Settings.model_validate(json.loads(saved))

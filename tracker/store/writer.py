"""The store's one writer. It gathers updates and decisions, and commits them together."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import astuple
from datetime import UTC, datetime
from pathlib import Path

from tracker.association.associator import Decisions
from tracker.counting.passages import Passage
from tracker.events.event import Event
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.settings import Settings
from tracker.store import corrections, database, removal
from tracker.store.chunks import ChunkWriter
from tracker.store.database import CHUNK_SECONDS
from tracker.store.decisions import assign, write_events, write_passages
from tracker.store.requests import Message
from tracker.tracking.updates import CameraUpdate

_CACHE_KB, _CACHE_KB_A_CAMERA = 2000, 64  # enough for the pages that one commit touches


class StoreWriter:
    """Adds to the store if there is one. Cameras are known there by name, so they may change."""

    def __init__(
        self,
        path: Path,
        settings: Settings,
        embedders: Mapping[Label, EmbedderFacts],
        origin: datetime | None,
        live: bool,
    ) -> None:
        db = self._db = database.open_to_write(path, durable=live)
        db.execute(f"PRAGMA cache_size = -{_CACHE_KB + _CACHE_KB_A_CAMERA * len(settings.cameras)}")
        self._retention = settings.retention
        self._notes: dict[str, int] = {}
        self._calibrations: dict[Label, object] = {}
        self._updates: dict[int, list[list[CameraUpdate]]] = defaultdict(list)
        self._decided: list[tuple[Decisions, list[Event]]] = []
        self._passages: dict[int, Passage] = {}
        self._rewrite: Future[None] | None = None
        self._oldest_waiting = math.inf
        self.events_waiting = False
        with db:
            created = datetime.now(UTC).isoformat(timespec="milliseconds")
            first = {"created": created, "origin": origin and origin.isoformat(), "live": int(live)}
            # OR IGNORE keeps an earlier run's values, and leaves out what is None.
            db.executemany("INSERT OR IGNORE INTO run VALUES (?, ?)", first.items())
            saved = settings.model_dump_json(by_alias=True)
            db.execute("INSERT OR REPLACE INTO run VALUES ('settings', ?)", (saved,))
            self._cameras = [
                self._row_of("INSERT INTO cameras (name) VALUES (?)", "name", name)
                for name in settings.names
            ]
            self._embedders = {
                label: self._row_of(
                    "INSERT INTO embedders VALUES (NULL, ?, ?, ?, NULL)",
                    "label",
                    label,
                    *astuple(facts),
                )
                for label, facts in embedders.items()
            }
        (latest,) = db.execute("SELECT max(seconds) FROM cameras").fetchone()
        self.seconds: float = -math.inf if latest is None else latest
        """The latest capture time that it has been told of."""
        keep_views = not live if settings.keep_views is None else settings.keep_views
        self._chunks = ChunkWriter(db, self._embedders, keep_views)

    @property
    def due(self) -> bool:
        """Whether a second of capture time waits."""
        return self.seconds - self._oldest_waiting >= CHUNK_SECONDS

    def advance(self, seconds: float) -> None:
        self.seconds = max(self.seconds, seconds)

    def add(self, update: CameraUpdate) -> None:
        chunks = self._updates[update.camera]
        if not chunks or update.seconds - chunks[-1][0].seconds > CHUNK_SECONDS:
            chunks.append([])
        chunks[-1].append(update)
        self.advance(update.seconds)
        self._oldest_waiting = min(self._oldest_waiting, update.seconds)
        if len(update.sightings):
            self.note("last_tracklet", int(update.sightings["tracklet"][-1]))

    def decide(self, decisions: Decisions, events: Iterable[Event]) -> None:
        if (listed := list(events)) or decisions.assignments:
            self._decided.append((decisions, listed))
            self.events_waiting |= bool(listed)

    def count(self, passages: Iterable[Passage]) -> None:
        self._passages.update((passage.id, passage) for passage in passages)

    def note(self, key: str, number: int) -> None:
        """Raise a counter in the table `run` with the next commit."""
        self._notes[key] = max(number, self._notes.get(key, 0))

    def calibrate(self, label: Label, calibration: object) -> None:
        self._calibrations[label] = calibration

    def commit(self) -> bool:
        """Write all that waits, unless the file is being rewritten. Says whether it did."""
        if self.rewriting:
            return False
        waiting, self._updates = self._updates, defaultdict(list)
        decided, self._decided = self._decided, []
        passages, self._passages = self._passages, {}
        self._oldest_waiting, self.events_waiting = math.inf, False
        with self._db:
            if waiting or decided or passages:
                database.next_revision(self._db)
            self._chunks.write(
                (self._cameras[camera], chunk) for camera, own in waiting.items() for chunk in own
            )
            for decisions, events in decided:
                assign(self._db, decisions.seconds, decisions.assignments)
                write_events(self._db, events)
            write_passages(self._db, passages.values())
            self._write_notes()
            if self._retention:
                removal.expire(self._db, self.seconds - self._retention)
        return True

    def correct(self, request: Message, last_identity: int) -> Event:
        """Merge or split at once, after all that waits."""
        self.wait_for_rewrite()
        self.commit()
        return corrections.correct(self._db, request, self.seconds, last_identity)

    def erase(self, global_id: int) -> tuple[removal.Erased, Future[None]]:
        """Delete an identity. The file is then rewritten in the background, while updates wait."""
        self.wait_for_rewrite()
        self.commit()
        erased = removal.erase(self._db, global_id)
        pool = ThreadPoolExecutor(1)
        self._rewrite = pool.submit(removal.rewrite, self._db)
        pool.shutdown(wait=False)
        return erased, self._rewrite

    @property
    def rewriting(self) -> bool:
        return bool(self._rewrite and not self._rewrite.done())

    def wait_for_rewrite(self) -> None:
        wait([self._rewrite] if self._rewrite else [])

    def close(self) -> None:
        self.wait_for_rewrite()
        database.close_after_writing(self._db)

    def _row_of(self, insert: str, column: str, *values: object) -> int:
        query = f"{insert} ON CONFLICT DO UPDATE SET {column} = {column} RETURNING id"
        return self._db.execute(query, values).fetchall()[0][0]

    def _write_notes(self) -> None:
        database.raise_counters(self._db, self._notes)
        self._db.executemany(
            "UPDATE embedders SET calibration = ? WHERE id = ?",
            [(json.dumps(v), self._embedders[label]) for label, v in self._calibrations.items()],
        )
        self._notes, self._calibrations = {}, {}

"""Writes a run's store straight from a list of tracklets, for sizes that no run here reaches."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.boxes import Floats
from tracker.inference.models import load_models
from tracker.outputs.folder import RunFolder
from tracker.settings import Settings
from tracker.store import database
from tracker.store.writer import StoreWriter
from tracker.tracking.updates import FRAME, SIGHTING

SIZE = (640, 360)


@dataclass(frozen=True, slots=True)
class Stored:
    identity: int
    camera: int
    """From 1."""
    start: float
    end: float
    weight: float
    vector: Floats
    jpeg: bytes | None = None


@contextmanager
def new_store(path: Path, cameras: int, person_model: Path) -> Iterator[sqlite3.Connection]:
    """For people alone. Everything is written as one transaction."""
    settings = Settings.model_validate(
        {
            "cameras": [{"name": f"camera {number + 1}"} for number in range(cameras)],
            "models": {"person": person_model},
            **{"classes": "person", "mot": False},
        }
    )
    store = RunFolder(path).store
    StoreWriter(store, settings, load_models(settings).facts, None, live=False).close()
    with closing(sqlite3.connect(store)) as db, db:
        yield db


def add_tracklets(db: sqlite3.Connection, tracklets: Iterable[Stored]) -> None:
    """Numbered from 1. Each has one frame and one box, at its start."""
    for number, each in enumerate(tracklets, 1):
        camera, start = each.camera, each.start
        row = (number, camera, start, each.end, each.identity)
        db.execute("INSERT INTO tracklets VALUES (?, ?, 'person', ?, ?, ?4, x'', ?, NULL, 0)", row)
        vector = each.vector.astype(database.VECTOR).tobytes()
        db.execute("INSERT INTO vectors VALUES (?, 1, ?, ?)", (number, each.weight, vector))
        if each.jpeg:
            db.execute("INSERT INTO crops VALUES (?, 1, ?)", (number, each.jpeg))
        box = np.array([(number, 0, start, (200, 100, 250, 220), 0.9, 0)], SIGHTING).tobytes()
        db.execute("INSERT INTO boxes VALUES (?, ?, ?, ?, NULL)", (number, camera, start, box))
        frame = np.array([(number, start, SIZE)], FRAME).tobytes()
        look = np.array([(start, 1, True)], database.UPDATE).tobytes()
        db.execute("INSERT INTO frames VALUES (?, ?, ?, ?)", (camera, start, frame, look))
    db.execute(
        "UPDATE cameras SET width = ?, height = ?,"
        " seconds = (SELECT max(end_seconds) FROM tracklets WHERE camera = cameras.id)",
        SIZE,
    )
    db.execute("INSERT INTO run SELECT 'last_identity', coalesce(max(global_id), 0) FROM tracklets")

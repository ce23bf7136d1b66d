"""Writes assignments, events and passages, each as part of the caller's transaction."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from tracker.counting.passages import Passage
from tracker.events.event import Event
from tracker.store.database import REVISION, raise_counters

_DIRECTIONS = {"in": 1, "out": -1, None: 0}


def assign(db: sqlite3.Connection, seconds: float, assignments: Mapping[int, int | None]) -> None:
    rows = [(seconds, tracklet, identity) for tracklet, identity in assignments.items()]
    db.executemany("INSERT INTO assignments VALUES (NULL, ?, ?, ?)", rows)
    db.executemany(
        f"UPDATE tracklets SET global_id = ?3, revision = {REVISION} WHERE id = ?2", rows
    )
    if highest := max(filter(None, assignments.values()), default=0):
        raise_counters(db, {"last_identity": highest})


def write_events(db: sqlite3.Connection, events: Sequence[Event]) -> None:
    """A merge also moves every tracklet of the retired ID."""
    db.executemany(
        "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [[getattr(event, name) for name in Event.__slots__] for event in events],
    )
    for event in events:
        if event.kind == "merged":
            numbers = event.global_id, event.other_id
            db.execute("UPDATE merges SET global_id = ?2 WHERE global_id = ?1", numbers)
            db.execute("INSERT INTO merges VALUES (?, ?)", numbers)
            older = db.execute("SELECT id FROM tracklets WHERE global_id = ?", numbers[:1])
            assign(db, event.seconds, {tracklet: event.other_id for (tracklet,) in older})


def write_passages(db: sqlite3.Connection, passages: Iterable[Passage]) -> None:
    for each in passages:
        kind = "line" if each.direction else "zone"
        (place,) = db.execute(
            "INSERT INTO places VALUES (NULL, (SELECT id FROM cameras WHERE name = ?), ?, ?)"
            " ON CONFLICT DO UPDATE SET kind = kind RETURNING id",
            (each.camera, kind, each.place),
        ).fetchall()[0]
        course = _DIRECTIONS[each.direction], each.start_seconds, each.end_seconds, each.open
        db.execute(
            f"INSERT OR REPLACE INTO passages SELECT ?, id, ?, ?, ?, ?, ?, {REVISION}"
            " FROM tracklets WHERE id = ?",  # which a short retention may have removed
            (each.id, place, *course, each.tracklet),
        )
        raise_counters(db, {"last_passage": each.id})

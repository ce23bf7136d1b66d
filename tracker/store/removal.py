"""Deletes from the store: what is past its retention, and one identity for good."""

import json
import sqlite3
from dataclasses import dataclass

from tracker.store.database import CHUNK_SECONDS, LISTED, REVISION, next_revision, raise_counters
from tracker.store.numbers import MissingError, current_id

# A retention that is newly set on a large store is worked off over many commits.
_ROWS_A_COMMIT = 2000
_READERS_WAIT_MILLISECONDS = 60_000


@dataclass(frozen=True, slots=True)
class Erased:
    global_id: int
    """The identity that the given number led to."""
    tracklets: list[int]


def expire(db: sqlite3.Connection, before_seconds: float) -> None:
    """Part of the caller's transaction. SQLite overwrites what is deleted."""
    old = db.execute(
        "SELECT id, global_id FROM tracklets WHERE start_seconds < ?1 AND end_seconds < ?1"
        " ORDER BY start_seconds LIMIT ?2",
        (before_seconds, _ROWS_A_COMMIT),
    ).fetchall()
    if old:
        raise_counters(db, {"expired_seconds": before_seconds})
        _delete_tracklets(db, [tracklet for tracklet, _ in old])
        db.execute(
            f"DELETE FROM merges WHERE global_id IN {LISTED}"
            " AND NOT EXISTS (SELECT 1 FROM tracklets WHERE global_id = merges.global_id)",
            (json.dumps([identity for _, identity in old]),),
        )
    for log in ("events", "assignments"):
        db.execute(
            f"DELETE FROM {log} WHERE sequence < (SELECT min(sequence) FROM {log}) + ?2"
            " AND seconds < ?1",
            (before_seconds, _ROWS_A_COMMIT),
        )
    db.execute(
        "DELETE FROM frames WHERE rowid IN (SELECT frames.rowid FROM cameras"
        " CROSS JOIN frames ON camera = cameras.id AND start_seconds < ? LIMIT ?)",
        (before_seconds - CHUNK_SECONDS, _ROWS_A_COMMIT),
    )


def erase(db: sqlite3.Connection, number: int) -> Erased:
    """Delete an identity's rows, under every number that it has had. Then call `rewrite`."""
    with db:
        identity = current_id(db, number)
        found = db.execute("SELECT id FROM tracklets WHERE global_id = ?", (identity,))
        tracklets = [tracklet for (tracklet,) in found]
        last = db.execute("SELECT value FROM run WHERE key = 'last_identity'").fetchone()
        # A number that is gone already is taken, so that a failed `rewrite` can be repeated.
        if not 0 < number <= int(last[0] if last else 0):
            raise MissingError(f"the run has no identity {number}")
        retired = db.execute(
            "DELETE FROM merges WHERE global_id = ? RETURNING retired_id", (identity,)
        )
        numbers = json.dumps([identity, *(each for (each,) in retired)])
        _delete_tracklets(db, tracklets)
        db.execute(f"DELETE FROM assignments WHERE tracklet IN {LISTED}", (json.dumps(tracklets),))
        db.execute(f"DELETE FROM assignments WHERE global_id IN {LISTED}", (numbers,))
        db.execute(
            f"DELETE FROM events WHERE global_id IN {LISTED} OR other_id IN {LISTED}", (numbers,)
        )
        db.execute(
            f"UPDATE tracklets SET corrected_from = NULL WHERE corrected_from IN {LISTED}",
            (numbers,),
        )
        next_revision(db)
        db.execute(f"INSERT OR REPLACE INTO run VALUES ('erased_revision', {REVISION})")
    return Erased(identity, tracklets)


def rewrite(db: sqlite3.Connection) -> None:
    """Leave no trace of deleted rows: moving a row between pages can leave a copy of it behind,
    and the write-ahead log holds old pages."""
    db.execute("VACUUM")
    db.execute(f"PRAGMA busy_timeout = {_READERS_WAIT_MILLISECONDS}")
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise sqlite3.OperationalError("another program keeps reading it")


def _delete_tracklets(db: sqlite3.Connection, tracklets: list[int]) -> None:
    listed = (json.dumps(tracklets),)
    for table in ("boxes", "vectors", "crops", "passages"):
        db.execute(f"DELETE FROM {table} WHERE tracklet IN {LISTED}", listed)
    db.execute(f"DELETE FROM tracklets WHERE id IN {LISTED}", listed)

"""Opens the SQLite file, and holds its format version and the layout of its blobs."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

import numpy as np

from tracker.errors import InputError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"MCTK")

CHUNK_SECONDS = 1.0
"""No chunk of boxes or frames spans more than this."""
UPDATE = np.dtype([("seconds", "<f8"), ("frames", "<u4"), ("looked", "?")])
FOLLOWS = np.dtype([("tracklet", "<i8"), ("log_odds", "<f8")])
VECTOR = np.dtype("<f2")
REVISION = "(SELECT value FROM run WHERE key = 'revision')"
"""SQL for the number of the present transaction, by which a reader finds what has changed."""
LISTED = "(SELECT value FROM json_each(?1))"
"""SQL for the values of the first parameter, a JSON list."""


def view_type(width: int) -> np.dtype:
    return np.dtype([("seconds", "<f8"), ("weight", "<f8"), ("vector", VECTOR, (width,))])


def open_to_write(path: Path, durable: bool = True) -> sqlite3.Connection:
    """The caller holds the folder's lock. A new store is readable by its owner alone.

    A `durable` commit survives a power cut. Any commit survives a kill.
    """
    path.touch(mode=0o600)
    connection = sqlite3.connect(path, check_same_thread=False)
    is_new = not _check(connection, path)
    connection.executescript(
        f"""
        PRAGMA journal_mode = WAL;
        PRAGMA journal_size_limit = {16 << 20};
        PRAGMA synchronous = {"FULL" if durable else "NORMAL"};
        PRAGMA secure_delete = ON;
        """
    )
    if is_new:
        connection.executescript(
            f"""
            BEGIN;
            PRAGMA application_id = {_APPLICATION_ID};
            PRAGMA user_version = {FORMAT_VERSION};
            {files("tracker.store").joinpath("schema.sql").read_text()}
            COMMIT;
            """
        )
    return connection


def close_after_writing(connection: sqlite3.Connection) -> None:
    """Leave one file, which opens on read-only media. While a reader has it open, its log stays."""
    with suppress(sqlite3.OperationalError):
        connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
    connection.close()


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    connection = open_to_write(path)
    try:
        yield connection
    finally:
        close_after_writing(connection)


def next_revision(db: sqlite3.Connection) -> None:
    db.execute("INSERT INTO run VALUES ('revision', 1) ON CONFLICT DO UPDATE SET value = value + 1")


def raise_counters(db: sqlite3.Connection, counters: Mapping[str, float]) -> None:
    """In the table `run`. None of them is lowered."""
    db.executemany(
        "INSERT INTO run VALUES (?1, ?2) ON CONFLICT"
        " DO UPDATE SET value = ?2 WHERE ?2 > CAST(value AS NUMERIC)",
        counters.items(),
    )


def open_to_read(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise InputError(f"{path}: no such file; is {path.parent} the folder of a run?")
    uri = f"{path.absolute().as_uri()}?mode=ro"
    connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
    if not _check(connection, path):
        raise InputError(f"{path}: it holds no run")
    return connection


def is_blank(path: Path) -> bool:
    """Whether there is no store yet, or one whose making was cut short."""
    if not path.exists():
        return True
    connection = sqlite3.connect(path)
    try:
        return not (_check(connection, path) and connection.execute("SELECT 1 FROM run").fetchone())
    finally:
        connection.close()


def _check(connection: sqlite3.Connection, path: Path) -> bool:
    """Whether it holds any table. Refuses what this release cannot read."""
    try:
        application, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from None
    if tables and application != _APPLICATION_ID:
        raise InputError(f"{path}: not a store of this tracker")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: its format {version} is from a newer release; upgrade the tracker"
        )
    return bool(tables)

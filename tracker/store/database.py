"""Creates and opens the SQLite file, and holds its format version."""

import sqlite3
from importlib.resources import files
from pathlib import Path

from tracker.errors import InputError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"MCTK")


def create(path: Path) -> sqlite3.Connection:
    """A new store, readable by its owner alone since it holds pictures of people."""
    path.touch(mode=0o600, exist_ok=False)
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.executescript(
        f"""
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = NORMAL;
        BEGIN;
        PRAGMA application_id = {_APPLICATION_ID};
        PRAGMA user_version = {FORMAT_VERSION};
        {files("tracker.store").joinpath("schema.sql").read_text()}
        COMMIT;
        """
    )
    return connection


def open_to_read(path: Path) -> sqlite3.Connection:
    try:
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
        application, version = connection.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from None
    if application != _APPLICATION_ID:
        raise InputError(f"{path}: not a store of this tracker")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: its format {version} is from a newer release; upgrade the tracker"
        )
    return connection

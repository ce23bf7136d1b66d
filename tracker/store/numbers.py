"""Where an identity's number leads."""

import sqlite3

from tracker.errors import InputError
from tracker.inference.metadata import Label

MAX_NUMBER = 2**63 - 1


class MissingError(InputError):
    """What was asked for is not in the run, or no longer."""


def current_id(db: sqlite3.Connection, number: int) -> int:
    """The identity that a number leads to, through any merges."""
    number = min(max(number, 0), MAX_NUMBER)
    merged = db.execute("SELECT global_id FROM merges WHERE retired_id = ?", (number,)).fetchone()
    return merged[0] if merged else number


def identity_of(db: sqlite3.Connection, number: int) -> tuple[int, Label]:
    """The same, with its class, for one that must be there."""
    identity = current_id(db, number)
    found = db.execute("SELECT label FROM tracklets WHERE global_id = ?", (identity,)).fetchone()
    if not found:
        raise MissingError(f"the run has no identity {number}")
    return identity, found[0]

"""An operator's merges and splits, each checked and written as one transaction."""

import json
import sqlite3
from collections.abc import Sequence

from tracker.errors import InputError
from tracker.events.event import BY_OPERATOR, Event
from tracker.store import decisions
from tracker.store.database import LISTED, next_revision
from tracker.store.numbers import identity_of
from tracker.store.requests import Message


def correct(db: sqlite3.Connection, request: Message, seconds: float, last_identity: int) -> Event:
    """`request` is {"merge": [number, into]} or {"split": [tracklet, ...]}."""
    with db:
        next_revision(db)
        if "merge" in request:
            event = _merge(db, request["merge"], seconds)
        else:
            event = _split(db, request["split"], last_identity + 1, seconds)
        decisions.write_events(db, [event])
    return event


def _merge(db: sqlite3.Connection, numbers: Sequence[int], seconds: float) -> Event:
    (retired, label), (kept, kept_label) = (identity_of(db, number) for number in numbers)
    if retired == kept:
        raise InputError(f"{numbers[0]} and {numbers[1]} are one identity already")
    if label != kept_label:
        raise InputError(f"{numbers[0]} is a {label}, but {numbers[1]} is a {kept_label}")
    db.execute("UPDATE tracklets SET corrected_from = ?1 WHERE global_id = ?1", (retired,))
    return Event("merged", seconds, label, retired, kept, detail=BY_OPERATOR)


def _split(db: sqlite3.Connection, tracklets: Sequence[int], fresh: int, seconds: float) -> Event:
    listed = (json.dumps(tracklets),)
    owners = dict(db.execute(f"SELECT id, global_id FROM tracklets WHERE id IN {LISTED}", listed))
    if unknown := [tracklet for tracklet in tracklets if not owners.get(tracklet)]:
        raise InputError(f"no identity has the tracklet {unknown[0]}")
    if len(set(owners.values())) != 1:
        raise InputError("the tracklets to split off should belong to one identity")
    identity, label = identity_of(db, owners[tracklets[0]])
    query = "SELECT count(*) FROM tracklets WHERE global_id = ?"
    if db.execute(query, (identity,)).fetchone()[0] == len(owners):
        raise InputError(f"that is all of identity {identity}, so nothing would be left")
    db.execute(f"UPDATE tracklets SET corrected_from = global_id WHERE id IN {LISTED}", listed)
    decisions.assign(db, seconds, dict.fromkeys(owners, fresh))
    return Event("split", seconds, label, identity, fresh, detail=BY_OPERATOR)

"""Merges and splits identities: through the running writer if there is one, or else alone."""

from collections.abc import Sequence
from contextlib import closing

from tracker.events.log import EventLog
from tracker.outputs.folder import RunFolder
from tracker.outputs.mot import write_final
from tracker.outputs.summary import recount
from tracker.store import corrections, database, requests
from tracker.store.reader import StoreReader
from tracker.store.requests import Message


def merge_identities(folder: RunFolder, number: int, into: int) -> int:
    """The identity that both are from now on."""
    return requests.submit(folder, {"merge": [number, into]}, _correct_alone)["global_id"]


def split_off(folder: RunFolder, tracklets: Sequence[int]) -> int:
    """The new identity that these tracklets of one identity become."""
    return requests.submit(folder, {"split": list(tracklets)}, _correct_alone)["global_id"]


def _correct_alone(folder: RunFolder, request: Message) -> Message:
    """Also brings up to date what a run writes at its end."""
    with closing(StoreReader(folder.store)) as store:
        seconds, last_identity = store.span()[1], int(store.facts.get("last_identity", 0))
    with database.writing(folder.store) as db:
        event = corrections.correct(db, request, seconds, last_identity)
    with closing(StoreReader(folder.store)) as store:
        settings = store.settings
        EventLog(folder.events, store, settings.retention).catch_up()
        if settings.mot is not False:
            write_final(folder, settings, store)
        recount(folder, store)
    return {"global_id": event.other_id}

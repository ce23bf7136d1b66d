"""Erases an identity: through the running writer if there is one, or else under its lock."""

import sqlite3
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack

from tracker.errors import InputError
from tracker.outputs.folder import FolderInUseError, RunFolder
from tracker.store import database, removal, requests
from tracker.store.requests import Message


def erase_identity(folder: RunFolder, number: int) -> tuple[int, int]:
    """The identity that the number led to, and how many tracklets it had."""
    database.open_to_read(folder.store).close()
    answer = None
    while answer is None:
        try:
            with folder.lock():
                answer = _erase_alone(folder, number)
        except FolderInUseError:
            answer = requests.ask(folder, {"erase": number})
    if "refused" in answer:
        raise InputError(f"{folder.store}: {answer['refused']}")
    if answer["failure"]:
        raise OSError(
            f"{folder.store}: identity {answer['global_id']} is deleted, but traces may remain, "
            f"since the file could not be rewritten: {answer['failure']}. Erase the same number "
            "again once that is cured"
        )
    return answer["global_id"], answer["tracklets"]


def answer_when_rewritten(
    erased: removal.Erased, rewrite: Future[None], answer: Callable[[Message], None]
) -> None:
    rewrite.add_done_callback(lambda done: answer(_outcome(erased, done.exception())))


def _erase_alone(folder: RunFolder, number: int) -> Message:
    with ExitStack() as stack:
        db = database.open_to_write(folder.store)
        stack.callback(database.close_after_writing, db)
        try:
            erased = removal.erase(db, number)
        except InputError as error:
            return {"refused": str(error)}
        try:
            removal.rewrite(db)
        except sqlite3.OperationalError as error:
            return _outcome(erased, error)
        return _outcome(erased, None)


def _outcome(erased: removal.Erased, failure: BaseException | None) -> Message:
    return {
        "global_id": erased.global_id,
        "tracklets": len(erased.tracklets),
        "failure": failure and str(failure),
    }

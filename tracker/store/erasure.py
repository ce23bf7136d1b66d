"""Erases an identity: through the running writer if there is one, or else under its lock."""

import sqlite3
from concurrent.futures import Future

from tracker.outputs.folder import RunFolder
from tracker.store import database, removal, requests
from tracker.store.requests import Message


def erase_identity(folder: RunFolder, number: int) -> tuple[int, int]:
    """The identity that the number led to, and how many tracklets it had."""
    answer = requests.submit(folder, {"erase": number}, _erase_alone)
    if answer["failure"]:
        raise OSError(
            f"{folder.store}: identity {answer['global_id']} is deleted, but traces may remain, "
            f"since the file could not be rewritten: {answer['failure']}. Erase the same number "
            "again once that is cured"
        )
    return answer["global_id"], answer["tracklets"]


def answer_when_rewritten(
    erased: removal.Erased, rewrite: Future[None], answer: requests.Answer
) -> None:
    rewrite.add_done_callback(lambda done: answer(_outcome(erased, done.exception())))


def _erase_alone(folder: RunFolder, request: Message) -> Message:
    with database.writing(folder.store) as db:
        erased = removal.erase(db, request["erase"])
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

"""Lets another process ask a store's one writer for a change, through files in the run's folder."""

import json
import time
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from tracker.errors import InputError
from tracker.outputs.folder import FolderInUseError, RunFolder
from tracker.store import database

Message = dict[str, Any]
Answer = Callable[[Message], None]
_POLL_SECONDS = 0.05


def submit(
    folder: RunFolder, request: Message, alone: Callable[[RunFolder, Message], Message]
) -> Message:
    """The running writer's answer. If none runs, `alone` does the work under the folder's lock."""
    database.open_to_read(folder.store).close()
    answer = None
    while answer is None:
        try:
            with folder.lock():
                answer = alone(folder, request)
        except FolderInUseError:
            answer = _ask(folder, request)
    if "refused" in answer:
        raise InputError(answer["refused"])
    return answer


def _ask(folder: RunFolder, request: Message) -> Message | None:
    """The running writer's answer, or None once there is no writer."""
    folder.requests.mkdir(mode=0o700, exist_ok=True)
    asked = folder.requests / f"{time.time_ns()}-{uuid.uuid4().hex}.request"
    answered = asked.with_suffix(".answer")
    _write(asked, request)
    try:
        while not answered.exists() and folder.in_use():
            time.sleep(_POLL_SECONDS)
        return json.loads(answered.read_text()) if answered.exists() else None
    finally:
        asked.unlink(missing_ok=True)
        answered.unlink(missing_ok=True)


def waiting(folder: RunFolder) -> Iterator[tuple[Message, Answer]]:
    """For the writer: takes each request, oldest first, with the function that answers it."""
    for path in sorted(folder.requests.glob("*.request")):
        try:
            request = json.loads(path.read_text())
            path.unlink()
        except FileNotFoundError:  # withdrawn
            continue
        yield request, partial(_write, path.with_suffix(".answer"))


def _write(path: Path, message: Message) -> None:
    draft = path.with_name(f"{path.name}.part")
    draft.write_text(json.dumps(message))
    draft.replace(path)

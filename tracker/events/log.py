"""Copies the store's events into rotated JSON-lines files, each named for its first event."""

import json
import math
import os
from collections import deque
from pathlib import Path

from tracker.store.reader import StoreReader

MAX_FILE_BYTES = 16 << 20
_DAY_SECONDS = 86_400.0
_BATCH = 1000
_TAIL_BYTES = 1 << 16


class EventLog:
    """Carries on after the last whole line that is already there."""

    def __init__(self, folder: Path, store: StoreReader, retention: float | None) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._folder, self._store = folder, store
        # Files are removed whole, so under a retention each spans only a part of it.
        self._span_seconds = min(_DAY_SECONDS, (retention or math.inf) / 4)
        self._files: deque[tuple[Path, float]] = deque()
        """Oldest first, each with the time of its last event."""
        self._sequence = 0
        self._bytes, self._opened = math.inf, -math.inf
        for path in sorted(folder.glob("*.jsonl")):
            if last := _mend(path):
                self._sequence = last["sequence"]
                self._files.append((path, last["seconds"]))

    def catch_up(self) -> None:
        while events := self._store.events(self._sequence, _BATCH):
            first, last = events[0], events[-1]
            if (
                not self._files
                or self._bytes >= MAX_FILE_BYTES
                or first["seconds"] - self._opened >= self._span_seconds
            ):
                path = self._folder / f"{first['sequence']:012}.jsonl"
                path.touch(mode=0o600)
                self._bytes, self._opened = 0, first["seconds"]
            else:
                path, _ = self._files.pop()
            self._files.append((path, last["seconds"]))
            with path.open("ab") as file:
                self._bytes += file.write("".join(json.dumps(e) + "\n" for e in events).encode())
            self._sequence = last["sequence"]

    def expire(self, before_seconds: float) -> None:
        while self._files and self._files[0][1] < before_seconds:
            self._files.popleft()[0].unlink(missing_ok=True)


def _mend(path: Path) -> dict | None:
    """A file's last event, once a line that a kill cut short is removed."""
    with path.open("r+b") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        whole, newline, _ = file.read().rpartition(b"\n")
        if file.tell() > start + len(whole + newline):
            file.truncate(start + len(whole + newline))
    return json.loads(whole.rpartition(b"\n")[2]) if whole else None

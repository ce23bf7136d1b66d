"""The store's tracklets and passages as arrays, which follow it by reading only what changed."""

import threading

import numpy as np

from tracker.store.reader import StoreReader

TRACKLET = np.dtype(
    [
        ("id", "i8"),
        ("identity", "i8"),
        ("label", "i4"),
        ("camera", "i4"),
        ("start", "f8"),
        ("end", "f8"),
    ]
)
"""`identity` is 0 for none, `label` indexes `LABELS`, and `camera` is a row of the store."""
TRACKLET_COLUMNS = (
    "id, coalesce(global_id, 0), label = 'vehicle', camera, start_seconds, end_seconds"
)
_PASSAGE = np.dtype(
    [
        ("id", "i8"),
        ("tracklet", "i8"),
        ("place", "i4"),
        ("direction", "i2"),
        ("open", "i2"),
        ("start", "f8"),
        ("end", "f8"),
    ]
)
_PASSAGE_COLUMNS = "id, tracklet, place, direction, open, start_seconds, end_seconds"
EVERYTHING = -1


class Bookmark:
    """How far a copy has read the store."""

    def __init__(self) -> None:
        self._run: str | None = None
        self._revision = EVERYTHING

    def behind(self, store: StoreReader) -> int | None:
        """The revision after which to read: `EVERYTHING` to start anew, and None for nothing."""
        revision, erased = (int(store.facts.get(key, 0)) for key in ("revision", "erased_revision"))
        if self._run != store.facts["created"] or self._revision < erased:
            return EVERYTHING
        return self._revision if self._revision < revision else None

    def caught_up(self, store: StoreReader) -> None:
        self._run, self._revision = store.facts["created"], int(store.facts.get("revision", 0))


class _Copy:
    """Of one table, by `id`. An array that it has handed out never changes."""

    def __init__(self, table: str, columns: str, dtype: np.dtype) -> None:
        self._query, self._rows = f"SELECT {columns} FROM {table}", np.empty(0, dtype)
        self._bookmark, self._lock = Bookmark(), threading.Lock()

    def rows(self, store: StoreReader) -> np.ndarray:
        with self._lock:
            if (since := self._bookmark.behind(store)) is not None:
                self._rows = self._updated(store, since)
                self._bookmark.caught_up(store)
            return self._rows

    def _updated(self, store: StoreReader, since: int) -> np.ndarray:
        if since == EVERYTHING:
            return np.fromiter(store.db.execute(f"{self._query} ORDER BY id"), self._rows.dtype)
        found = store.db.execute(f"{self._query} WHERE revision > ?", (since,))
        changed = np.fromiter(found, self._rows.dtype)
        changed = changed[changed["id"].argsort()]
        kept = self._rows["end"] >= float(store.facts.get("expired_seconds", "-inf"))
        rows = self._rows.compress(kept & ~np.isin(self._rows["id"], changed["id"]))
        return np.insert(rows, rows["id"].searchsorted(changed["id"]), changed)


class Catalog:
    """Any thread may ask, each with a steady reader of its own."""

    def __init__(self) -> None:
        self.tracklets = _Copy("tracklets", TRACKLET_COLUMNS, TRACKLET).rows
        self.passages = _Copy("passages", _PASSAGE_COLUMNS, _PASSAGE).rows


def look_up(tracklets: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The `TRACKLET` record of each number. One that is not there has 0 for `id` and identity."""
    if not len(tracklets):
        return np.zeros(len(numbers), TRACKLET)
    found = tracklets.take(np.ascontiguousarray(tracklets["id"]).searchsorted(numbers), mode="clip")
    there = found["id"] == numbers
    found["id"] *= there
    found["identity"] *= there
    return found

"""One embedder's tracklet vectors in memory, following the store by reading only what changed."""

import numpy as np

from tracker.boxes import Floats
from tracker.inference.embedder import normalised
from tracker.retrieval.metric import whitening
from tracker.store.catalog import EVERYTHING, Bookmark, look_up
from tracker.store.database import VECTOR
from tracker.store.reader import StoreReader

_ROWS_AT_ONCE = 4096
_FULL_WEIGHT = 5.0  # past this a tracklet's mean is as sure as it gets
_METRIC_ROWS = 3000
_REFIT_SHARE = 0.1


class VectorIndex:
    """A changed tracklet gets a new row, and its old one is blanked until room runs out."""

    def __init__(self, embedder: int) -> None:
        self._embedder, self._bookmark = embedder, Bookmark()
        self._rows, self._count = np.zeros(0, [("tracklet", "i8"), ("weight", "f4")]), 0
        self._vectors = np.zeros((0, 0), np.float32)
        self._unfitted = np.inf
        self.owners = look_up(np.zeros(0), np.zeros(0))
        """The `TRACKLET` record of each row. A blank one has no identity."""
        self.metric: Floats = np.zeros((0, 0))

    @property
    def vectors(self) -> Floats:
        """Of unit length."""
        return self._vectors[: self._count]

    @property
    def weights(self) -> Floats:
        return self._rows["weight"][: self._count]

    def follow(self, store: StoreReader, tracklets: np.ndarray) -> None:
        """`tracklets` is the catalog's array."""
        if (since := self._bookmark.behind(store)) is None:
            return
        query = "SELECT tracklet, weight, vector FROM vectors"
        if since == EVERYTHING:
            self._count, self._unfitted, self._vectors = 0, np.inf, self._vectors[:0].copy()
            found = store.db.execute(f"{query} WHERE embedder = ?", (self._embedder,))
        else:
            self._rows["tracklet"][: self._count] *= self.owners["id"] > 0  # as they expire
            found = store.db.execute(
                f"{query} JOIN tracklets ON id = tracklet WHERE embedder = ? AND revision > ?",
                (self._embedder, since),
            )
        while page := found.fetchmany(_ROWS_AT_ONCE):
            self._add(page, len(tracklets), replacing=since != EVERYTHING)
        self.owners = look_up(tracklets, self._rows["tracklet"][: self._count])
        self._fit()
        self._bookmark.caught_up(store)

    def _add(self, page: list[tuple[int, float, bytes]], most: int, replacing: bool) -> None:
        rows = np.array([row[:2] for row in page], self._rows.dtype)
        vectors = np.frombuffer(b"".join(row[2] for row in page), VECTOR).reshape(len(page), -1)
        if replacing:
            self._rows["tracklet"][np.isin(self._rows["tracklet"], rows["tracklet"])] = 0
        if self._count + len(page) > len(self._vectors):
            self._make_room(most + len(page), vectors.shape[1])
        place = slice(self._count, self._count + len(page))
        self._rows[place], self._vectors[place] = rows, normalised(vectors.astype(np.float32))
        self._count, self._unfitted = place.stop, self._unfitted + len(page)

    def _make_room(self, needed: int, width: int) -> None:
        kept = np.flatnonzero(self._rows["tracklet"][: self._count])
        room = max(needed, len(kept) + _ROWS_AT_ONCE) * 3 // 2  # untouched rows take no memory
        rows, vectors = np.zeros(room, self._rows.dtype), np.zeros((room, width), np.float32)
        if len(kept):
            rows[: len(kept)], vectors[: len(kept)] = self._rows[kept], self._vectors[kept]
        self._rows, self._vectors, self._count = rows, vectors, len(kept)

    def _fit(self) -> None:
        named = np.flatnonzero(self.owners["identity"])
        if len(named) and self._unfitted > _REFIT_SHARE * len(named):
            newest = named[self.owners["start"][named].argsort(kind="stable")[-_METRIC_ROWS:]]
            weights, owners = np.minimum(self.weights[newest], _FULL_WEIGHT), self.owners[newest]
            self.metric = whitening(
                self.vectors[newest], weights, owners["identity"], owners["camera"]
            )
            self._unfitted = 0

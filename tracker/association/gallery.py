"""The latest description of each identity, in arrays, so that a search is a few products."""

from collections.abc import Sequence

import numpy as np

from tracker.association.pieces import Group
from tracker.association.traffic import recency
from tracker.boxes import Floats
from tracker.inference.embedder import normalised

Pairs = tuple[np.ndarray, np.ndarray, Floats]
"""Indices of queries, rows of the gallery, and the cosine between each two."""

_SHORTLIST = 4
_LEAST_COSINE = 0.2  # below this nothing is a match, and a large search need not sort it
_ROW = np.dtype([("identity", "i8"), ("end", "f8"), ("weight", "f8"), ("camera", "i2")], align=True)


class Gallery:
    """A removed row is refilled by the last."""

    def __init__(self) -> None:
        self._row_of: dict[int, int] = {}
        self._rows = np.zeros(0, _ROW)
        self._vectors = np.zeros((0, 1), np.float32)

    def __contains__(self, identity: int | None) -> bool:
        return identity in self._row_of

    @property
    def rows(self) -> np.ndarray:
        """Whose each is, when and where they were last seen, and the weight of their views."""
        return self._rows[: len(self._row_of)]

    def put(self, groups: Sequence[Group], vectors: Floats, weights: Floats) -> None:
        """Each group is all that is known of one identity."""
        places, records = [], []
        for group, weight in zip(groups, weights.tolist(), strict=True):
            identity, last = group[0].identity, max(group, key=lambda piece: piece.end).visits[-1]
            assert identity is not None
            places.append(self._row_of.setdefault(identity, len(self._row_of)))
            records.append((identity, last.end, weight, last.camera))
        known, (count, width) = self._vectors, (len(self._row_of), vectors.shape[1])
        if count > len(known) or width != known.shape[1]:  # the width is 1 until the first view
            self._rows = np.resize(self._rows, max(count + count // 2, len(known), 64))
            self._vectors = np.zeros((len(self._rows), width), np.float32)
            self._vectors[: len(known)] = known
        self._rows[places], self._vectors[places] = np.array(records, _ROW), normalised(vectors)

    def remove(self, identity: int) -> None:
        if (row := self._row_of.pop(identity, None)) is not None and row < (last := len(self.rows)):
            self._rows[row], self._vectors[row] = self._rows[last], self._vectors[last]
            self._row_of[int(self._rows[row]["identity"])] = row

    def compare(self, identities: Sequence[int], vectors: Floats) -> tuple[Floats, Floats]:
        """The cosine of each vector with one identity's, and that one's weight."""
        rows = [self._row_of[identity] for identity in identities]
        return (self._vectors[rows] * normalised(vectors)).sum(axis=1), self._rows["weight"][rows]

    def nearest(self, vectors: Floats) -> list[int]:
        """The few identities that look most like each of the vectors."""
        known = self._vectors[: len(self.rows)]
        if not len(known) or known.shape[1] != vectors.shape[1]:
            return []
        count = min(_SHORTLIST, len(known))
        best = np.argpartition(vectors @ known.T, -count, axis=1)[:, -count:]
        return self.rows["identity"][np.unique(best)].tolist()

    def alike_nearby(self, vectors: Floats, nearby: np.ndarray) -> list[Pairs]:
        """Among those last seen in the cameras that `nearby` (vectors, cameras) marks for each."""
        cameras, numbers = self.rows["camera"], np.arange(nearby.shape[1] + 1)
        rows = cameras.argsort(kind="stable")
        shelves = cameras[rows].searchsorted(numbers).tolist()
        wanted, queries = nearby.T.nonzero()
        askers = wanted.searchsorted(numbers).tolist()
        return [
            self._alike(
                vectors,
                queries[askers[camera] : askers[camera + 1]],
                rows[shelves[camera] : shelves[camera + 1]],
            )
            for camera in np.unique(wanted).tolist()
        ]

    def alike_lately(self, vectors: Floats, queries: np.ndarray, most: int) -> Pairs:
        """For some of the vectors, among the `most` that were seen last, anywhere."""
        ends = self.rows["end"]
        rows = np.argpartition(-ends, most)[:most] if len(ends) > most else np.arange(len(ends))
        cosines = vectors[queries] @ self._vectors[rows].T
        best = cosines.argmax(axis=1)
        cosines[np.arange(len(queries)), best] = -1  # which is often the query's own identity
        columns = np.concatenate([best, cosines.argmax(axis=1)])
        queries, rows = np.tile(queries, 2), rows[columns]
        return queries, rows, (vectors[queries] * self._vectors[rows]).sum(axis=1)

    def crowds(self, seconds: float, cameras: int) -> Floats:
        """How many might come back to each camera now."""
        rows = self.rows
        return np.bincount(rows["camera"], recency(seconds - rows["end"]), cameras).astype(float)

    def stale(self, before: float, most: int) -> list[int]:
        """Those last seen before a time, and the longest unseen past the most allowed."""
        ends = self.rows["end"]
        if len(ends) > most:
            before = max(before, np.partition(ends, -most)[-most])
        return self.rows["identity"][ends < before].tolist()

    def _alike(self, vectors: Floats, queries: np.ndarray, rows: np.ndarray) -> Pairs:
        cosines = vectors.take(queries, axis=0) @ self._vectors.take(rows, axis=0).T
        first, second = (cosines > _LEAST_COSINE).nonzero()
        return queries[first], rows[second], cosines[first, second]

"""The summaries of identities, kept matchable for as long as they are remembered."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from tracker.association.pieces import Piece
from tracker.association.traffic import Census, census_of, recency
from tracker.boxes import Floats
from tracker.inference.embedder import normalised

_SHORTLIST = 4


class Memory:
    """Rows of arrays, so that a search is one product. A removed row is refilled by the last."""

    def __init__(self) -> None:
        self.census: Census = Counter()
        """Of the summaries alone."""
        self._summaries: list[Piece] = []
        self._row_of: dict[int, int] = {}
        self._rows = np.zeros(0, _row_type(1))

    def __len__(self) -> int:
        return len(self._summaries)

    def __contains__(self, identity: int) -> bool:
        return identity in self._row_of

    def get(self, identity: int | None) -> Piece | None:
        return self._summaries[self._row_of[identity]] if identity in self._row_of else None

    def put(self, summary: Piece, vector: Floats) -> None:
        """Add a summary, which must not change until it is taken out again."""
        assert summary.identity is not None
        row = len(self._summaries)
        if row == len(self._rows) or vector.shape != self._rows["vector"].shape[1:]:
            grown = np.zeros(max(row + row // 2, 64), _row_type(len(vector)))
            for name in ("end", "camera", "vector"):  # the width is 1 until the first view
                grown[name][:row] = self._rows[name][:row]
            self._rows = grown
        self._rows[row] = (summary.end, summary.visits[-1].camera, normalised(vector))
        self._row_of[summary.identity] = row
        self._summaries.append(summary)
        self.census.update(census_of([[summary]]))

    def take(self, identity: int) -> Piece | None:
        if identity not in self._row_of:
            return None
        row = self._row_of.pop(identity)
        summary, last = self._summaries[row], self._summaries.pop()
        if last is not summary:
            assert last.identity is not None
            self._summaries[row], self._row_of[last.identity] = last, row
            self._rows[row] = self._rows[len(self._summaries)]
        self.census.subtract(census_of([[summary]]))
        return summary

    def nearest(self, vectors: Floats) -> list[Piece]:
        """The few summaries that look most like each of the vectors."""
        known = self._rows["vector"][: len(self)]
        if not len(self) or known.shape[1] != vectors.shape[1]:
            return []
        count = min(_SHORTLIST, len(self))
        best = np.argpartition(vectors @ known.T, -count, axis=1)[:, -count:]
        return [self._summaries[row] for row in np.unique(best)]

    def crowds(self, seconds: float, cameras: int) -> Floats:
        """How many might come back to each camera now."""
        rows = self._rows[: len(self)]
        return np.bincount(rows["camera"], recency(seconds - rows["end"]), cameras).astype(float)

    def forget(self, before: float, most: int, spared: Collection[int | None]) -> None:
        """Drop those last seen before a time, and the longest unseen past the most allowed."""
        ends = self._rows["end"][: len(self)]
        if len(self) > most:
            before = max(before, np.partition(ends, -most)[-most])
        for summary in [self._summaries[row] for row in np.flatnonzero(ends < before)]:
            if summary.identity is not None and summary.identity not in spared:
                self.take(summary.identity)
                summary.detach()


def _row_type(width: int) -> np.dtype:
    return np.dtype([("end", "f8"), ("camera", "i8"), ("vector", "f4", (width,))], align=True)

"""Shrinks the directions in which one object's vectors vary on this site: pose, light, backdrop."""

from typing import Any

import numpy as np

from tracker.boxes import Floats

_DIRECTIONS = 32
_BATCH = 32  # changes that are gathered before the directions are found again
_MEMORY = 5000  # changes
_STRENGTH = 0.85  # the share of the measured scatter, against none, once much has been seen
_HALF_STRENGTH_CHANGES = 100


class Whitening:
    """A linear map, which starts as the identity.

    Only the scatter's main directions are kept, so it is cheap to renew and small to store.
    """

    def __init__(self) -> None:
        self._sketch = np.zeros((0, 0))
        """Orthogonal rows, each as long as the root of the scatter along it."""
        self._total = self._count = 0.0
        self._changes: list[Floats] = []
        self._shrink()

    def __call__(self, vectors: Floats) -> Floats:
        if not len(self._sketch):
            return vectors
        return vectors - vectors @ self._removed.T @ self._removed

    def observe(self, changes: Floats) -> None:
        """Take how some vectors differ from their own tracklets' earlier ones."""
        self._changes += list(changes)
        if len(self._changes) < _BATCH:
            return
        fade = min(_MEMORY / (self._count + len(self._changes)), 1)
        rows = np.array([*self._sketch, *self._changes], float) * fade**0.5
        self._total = fade * (self._total + float(np.square(self._changes).sum()))
        self._count = fade * (self._count + len(self._changes))
        self._sketch = np.linalg.eigh(rows @ rows.T)[1][:, -_DIRECTIONS:].T @ rows
        self._changes = []
        self._shrink()

    def saved(self) -> list[Any]:
        return [self._sketch.round(3).tolist(), self._total, self._count]

    def restore(self, saved: list[Any]) -> None:
        sketch, self._total, self._count = saved
        self._sketch = np.array(sketch) if sketch else self._sketch
        self._shrink()

    def _shrink(self) -> None:
        count, width = self._sketch.shape
        along = np.square(self._sketch).sum(axis=1) + 1e-12
        elsewhere = max(self._total - along.sum(), 0) / max(width - count, 1)
        strength = _STRENGTH * self._count / (self._count + _HALF_STRENGTH_CHANGES)
        even = (1 - strength) * max(self._total, 1e-6) / max(width, 1)
        kept = np.sqrt((strength * elsewhere + even) / (strength * along + even))
        lengths = np.sqrt(np.maximum(1 - kept, 0) / along)
        self._removed = (self._sketch * lengths[:, None]).astype(np.float32)

"""Turns one embedder's vectors into log-odds, calibrated on what the site itself sees.

No raw threshold carries over between models, but two kinds of pair come free: objects in one frame
are different, and views of one tracklet are the same.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tracker.association.pieces import Group, Piece
from tracker.association.whitening import Whitening
from tracker.boxes import Floats
from tracker.inference.embedder import normalised
from tracker.inference.metadata import Label
from tracker.tracking.updates import View

# Weights are in views of full quality.
_PRIOR_WEIGHT = 15.0
_MEMORY_WEIGHT = 5000.0
_ALONE_SHARE = 0.3
"""The usual `_personal_shares` of a camera that has seen one person."""
_SITE_PULL = 0.5
_SAME: dict[Label, float] = {"person": 0.74, "vehicle": 0.88}
"""The cosine between two thorough descriptions of one object. A vehicle is rigid."""
_SPREAD = 0.2
"""The least deviation of a cosine's Fisher transform."""
_FIRST_SPREADS: dict[Label, float] = {"person": 0.21, "vehicle": 0.35}
"""Strangers' deviation until some are seen together. Cars are made alike."""
_USUAL_AGREEMENT = 0.68
_HALF_RELIABLE_WEIGHTS: dict[Label, float] = {"person": 3.5, "vehicle": 1.0}
"""A description that rests on this much is half noise, for a model with the usual figures."""
# A large site learns from only so many frames, once a camera's mean rests on this weight.
_LESSONS_A_SECOND, _LEARNT_WEIGHT = 50, 50.0
_TABLES_A_ROUND = 8  # how often the centres are renewed while each camera has one lesson
_GROUPS_A_PRODUCT = 48
_MIN_LOG_ODDS = -12.0  # a bad crop can make anyone look like a stranger


@dataclass(slots=True)
class _Mean:
    """A running mean that starts to forget once it holds `_MEMORY_WEIGHT`."""

    value: Floats
    weight: float = _PRIOR_WEIGHT

    @classmethod
    def restored(cls, saved: list[Any]) -> "_Mean":
        return cls(np.array(saved[0]), saved[1])

    def saved(self) -> list[Any]:
        return [np.round(self.value, 6).tolist(), self.weight]

    def add(self, values: Floats, weights: Floats) -> None:
        if total := float(weights.sum()):
            self.weight = min(self.weight + total, _MEMORY_WEIGHT)
            self.value = self.value + (weights @ values - total * self.value) / self.weight


class Appearance:
    """`stranger_cosine` is the first guess at the raw cosine between different objects."""

    def __init__(self, stranger_cosine: float, label: Label, cameras: int) -> None:
        self._same, self._cameras = _SAME[label], cameras
        self._half_reliable = _HALF_RELIABLE_WEIGHTS[label]
        self._learnt: dict[int, float] = {}
        self._table: Floats | None = None
        """Every camera's centre. A large site lets it lag by a few lessons."""
        self._lessons = 0
        self._means: dict[int, _Mean] = defaultdict(lambda: _Mean(np.zeros(()), 0.0))
        self._strangers: dict[int, _Mean] = defaultdict(lambda: _Mean(np.array(stranger_cosine)))
        self.whiten = Whitening()
        """To be applied to what `describe` gives, before any cosine is judged."""
        self._site_mean = _Mean(np.zeros(()), 0.0)
        self._stranger_variance = _Mean(np.array(_FIRST_SPREADS[label] ** 2))
        self._agreement = _Mean(np.array(_USUAL_AGREEMENT))

    def observe(
        self, camera: int, seconds: float, views: Sequence[View], seen: Sequence[Piece]
    ) -> None:
        """Learn from one frame's views, before they are added to the tracklets `seen` in it."""
        if seconds - self._learnt.get(camera, -np.inf) < self._cameras / _LESSONS_A_SECOND:
            return
        if self._means[camera].weight > _LEARNT_WEIGHT:
            self._learnt[camera] = seconds
        self._lessons += 1
        if camera not in self._learnt or self._lessons * _TABLES_A_ROUND >= self._cameras:
            self._table, self._lessons = None, 0
        vectors = np.array([view.vector for view in views])
        weights = np.array([view.weight for view in views])
        self._means[camera].add(vectors, weights)
        self._site_mean.add(vectors, weights)
        known = [piece for piece in seen if piece.looks]
        earlier = np.array([p.looks[camera].total / p.weight for p in known]).reshape(
            -1, vectors.shape[1]
        )
        viewed = np.array([view.tracklet for view in views])
        same = viewed[:, None] == np.array([piece.tracklet for piece in known], int)
        trust = weights[:, None] * np.minimum([piece.weight for piece in known], 1)
        apart = (trust * ~same / max(len(known) - 1, 1)).ravel()
        rows, columns = np.nonzero(same)
        changes = (vectors[rows] - earlier[columns]) * np.sqrt(trust[same])[:, None]
        self._strangers[camera].add((vectors @ earlier.T).ravel(), apart)
        centred = np.concatenate([vectors, earlier]) - self._centres([camera])
        centred = normalised(self.whiten(centred))
        cosines = centred[: len(views)] @ centred[len(views) :].T
        self._stranger_variance.add(_fisher(cosines).ravel() ** 2, apart)
        self._agreement.add(cosines[same], trust[same])
        self.whiten.observe(changes)

    def saved(self, names: Sequence[str]) -> dict[str, Any]:
        """What it has learnt, as plain data with the cameras by name."""
        return {
            "site": [
                each.saved() for each in (self._site_mean, self._stranger_variance, self._agreement)
            ],
            "whitening": self.whiten.saved(),
            "cameras": {
                names[camera]: [mean.saved(), self._strangers[camera].saved()]
                for camera, mean in self._means.items()
            },
        }

    def restore(self, saved: dict[str, Any], names: Sequence[str]) -> None:
        self._site_mean, self._stranger_variance, self._agreement = map(
            _Mean.restored, saved["site"]
        )
        self.whiten.restore(saved["whitening"])
        self._table = None
        for camera, name in enumerate(names):
            if means := saved["cameras"].get(name):
                self._means[camera], self._strangers[camera] = map(_Mean.restored, means)

    def recall(self, piece: Piece) -> None:
        """Learn a camera's mean from a stored tracklet, if a kill came before any was saved."""
        for camera, look in piece.looks.items():
            if camera not in self._means:
                for mean in (self._means[camera], self._site_mean):
                    mean.add(look.total[None] / look.weight, np.array([look.weight]))
                self._table = None

    def describe(self, groups: Sequence[Group]) -> tuple[Floats, Floats]:
        """Each group's weighted sum of vectors less their cameras' centres, and its weight."""
        width = self._site_mean.value.size
        sums, weights = np.zeros((len(groups), width), np.float32), np.zeros(len(groups))
        for first in range(0, len(groups), _GROUPS_A_PRODUCT):
            block = slice(first, first + _GROUPS_A_PRODUCT)
            looks = [
                (row, camera, *look)
                for row, group in enumerate(groups[block])
                for piece in group
                for camera, look in piece.looks.items()
            ]
            if looks:
                rows, cameras, totals, own = zip(*looks, strict=True)
                members = (np.arange(len(sums[block]))[:, None] == rows).astype(np.float32)
                weighted = members * np.array(own, np.float32)
                sums[block] = members @ np.concatenate(totals).reshape(-1, width)
                sums[block] -= weighted @ self._all_centres().take(cameras, axis=0)
                weights[block] = weighted.sum(axis=1)
        return sums, weights

    def log_odds(self, cosines: Floats, first: Floats, second: Floats) -> Floats:
        """For the cosines between descriptions that rest on the weights `first` and `second`.

        A cosine's Fisher transform is taken to be normal: around 0 for different objects, and for
        one object around a value that rises with the evidence.
        """
        # A model whose views of one tracklet agree less needs more of them.
        noise = _noise_to_signal(float(self._agreement.value)) / _noise_to_signal(_USUAL_AGREEMENT)
        half = self._half_reliable * max(noise, 0.75)
        expected = np.arctanh(
            self._same * np.sqrt(first / (first + half) * second / (second + half))
        )
        # One that tells strangers apart less says less either way.
        spread = max(float(np.sqrt(self._stranger_variance.value)), _SPREAD)
        odds = expected * (_fisher(cosines) - expected / 2) / spread**2
        return np.maximum(odds, _MIN_LOG_ODDS)

    def _all_centres(self) -> Floats:
        if self._table is None:
            self._table = self._centres(range(self._cameras))
        return self._table

    def _centres(self, cameras: Sequence[int]) -> Floats:
        """As much of each camera's mean as leaves different objects at right angles.

        That is nearly all of it after a crowd, but little while the mean is one person, who would
        otherwise be subtracted from themselves.
        """
        means = np.zeros((len(cameras), self._site_mean.value.size), np.float32)
        strangers = np.zeros((len(cameras), 1))
        for row, camera in enumerate(cameras):
            if camera in self._means:
                means[row], strangers[row] = (
                    self._means[camera].value,
                    self._strangers[camera].value,
                )
        strangers = np.maximum(strangers, 0)
        # Until then it leans on the site's mean, or two lone strangers would keep all that any
        # two vectors have in common.
        lean = _SITE_PULL * np.minimum(_personal_shares(means, strangers) / _ALONE_SHARE, 1)
        means += lean.astype(np.float32) * (self._site_mean.value.astype(np.float32) - means)
        return means * (1 - _personal_shares(means, strangers) ** 0.5).astype(np.float32)


def _personal_shares(means: Floats, strangers: Floats) -> Floats:
    """How much of each mean's square is more than different objects have in common, (N, 1)."""
    return np.maximum(1 - strangers / np.maximum(np.vecdot(means, means)[:, None], 1e-9), 0)


def _fisher(cosines: Floats) -> Floats:
    return np.arctanh(np.minimum(np.maximum(cosines, -0.9), 0.9999))


def _noise_to_signal(agreement: float) -> float:
    return 1 / max(agreement, 0.01) - 1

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
"""The usual `_personal_share` of a camera that has seen one person."""
_SITE_PULL = 0.75
_SAME = 0.7
"""The cosine between two thorough descriptions of one object."""
_SPREAD = 0.2
"""The least deviation of a cosine's Fisher transform."""
_FIRST_SPREADS: dict[Label, float] = {"person": 0.21, "vehicle": 0.35}
"""Strangers' deviation until some are seen together. Cars are made alike."""
_USUAL_AGREEMENT = 0.68
_HALF_RELIABLE_WEIGHT = 4.5
"""A description that rests on this much is half noise, for a model with the usual figures."""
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

    def __init__(self, stranger_cosine: float, label: Label = "person") -> None:
        self._means: dict[int, _Mean] = defaultdict(lambda: _Mean(np.zeros(()), 0.0))
        self._strangers: dict[int, _Mean] = defaultdict(lambda: _Mean(np.array(stranger_cosine)))
        self.whiten = Whitening()
        """To be applied to what `describe` gives, before any cosine is judged."""
        self._site_mean = _Mean(np.zeros(()), 0.0)
        self._stranger_variance = _Mean(np.array(_FIRST_SPREADS[label] ** 2))
        self._agreement = _Mean(np.array(_USUAL_AGREEMENT))

    def observe(self, camera: int, views: Sequence[View], seen: Sequence[Piece]) -> None:
        """Learn from one frame's views, before they are added to the tracklets `seen` in it."""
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
        centred = normalised(self.whiten(np.concatenate([vectors, earlier]) - self._centre(camera)))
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
        for camera, name in enumerate(names):
            if means := saved["cameras"].get(name):
                self._means[camera], self._strangers[camera] = map(_Mean.restored, means)

    def recall(self, piece: Piece) -> None:
        """Learn a camera's mean from a stored tracklet, if a kill came before any was saved."""
        for camera, look in piece.looks.items():
            if camera not in self._means:
                for mean in (self._means[camera], self._site_mean):
                    mean.add(look.total[None] / look.weight, np.array([look.weight]))

    def describe(self, groups: Sequence[Group]) -> tuple[Floats, Floats]:
        """Each group's weighted sum of vectors less their cameras' centres, and its weight."""
        looks = [
            (row, camera, look)
            for row, group in enumerate(groups)
            for piece in group
            for camera, look in piece.looks.items()
        ]
        if not looks:
            width = self._site_mean.value.size
            return np.zeros((len(groups), width), np.float32), np.zeros(len(groups))
        rows, cameras, weights = np.array([(r, c, look.weight) for r, c, look in looks]).T
        cameras, columns = np.unique(cameras.astype(int), return_inverse=True)
        members = np.zeros((len(groups), len(looks) + len(cameras)), np.float32)
        members[rows.astype(int), np.arange(len(looks))] = 1
        np.subtract.at(members, (rows.astype(int), len(looks) + columns), weights.astype("f4"))
        terms = [look.total for *_, look in looks] + [self._centre(c) for c in cameras.tolist()]
        return members @ np.array(terms), -members[:, len(looks) :].sum(axis=1, dtype=float)

    def log_odds(self, cosines: Floats, first: Floats, second: Floats) -> Floats:
        """For the cosines between descriptions that rest on the weights `first` and `second`.

        A cosine's Fisher transform is taken to be normal: around 0 for different objects, and for
        one object around a value that rises with the evidence.
        """
        # A model whose views of one tracklet agree less needs more of them.
        noise = _noise_to_signal(float(self._agreement.value)) / _noise_to_signal(_USUAL_AGREEMENT)
        half = _HALF_RELIABLE_WEIGHT * max(noise, 0.75)
        expected = np.arctanh(_SAME * np.sqrt(first / (first + half) * second / (second + half)))
        # One that tells strangers apart less says less either way.
        spread = max(float(np.sqrt(self._stranger_variance.value)), _SPREAD)
        odds = expected * (_fisher(cosines) - expected / 2) / spread**2
        return np.maximum(odds, _MIN_LOG_ODDS)

    def _centre(self, camera: int) -> Floats:
        """As much of the camera's mean as leaves different objects at right angles.

        That is nearly all of it after a crowd, but little while the mean is one person, who would
        otherwise be subtracted from themselves.
        """
        mean, strangers = self._means[camera].value, max(float(self._strangers[camera].value), 0)
        # Until then it leans on the site's mean, or two lone strangers would keep all that any
        # two vectors have in common.
        lean = _SITE_PULL * min(_personal_share(mean, strangers) / _ALONE_SHARE, 1)
        mean = mean + lean * (self._site_mean.value - mean)
        return (mean * (1 - _personal_share(mean, strangers) ** 0.5)).astype(np.float32)


def _personal_share(mean: Floats, strangers: float) -> float:
    """How much of a mean's square is more than different objects have in common."""
    return max(1 - strangers / max(float(mean @ mean), 1e-9), 0)


def _fisher(cosines: Floats) -> Floats:
    return np.arctanh(np.minimum(np.maximum(cosines, -0.9), 0.9999))


def _noise_to_signal(agreement: float) -> float:
    return 1 / max(agreement, 0.01) - 1

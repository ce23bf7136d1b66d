"""The pairs that FPNN trains on: shifted copies, balancing and bootstrapping."""

from functools import partial

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor

from reid_models.crops import samplers
from reid_models.crops.augment import Augmentation, Share, augment, moved
from reid_models.crops.comparing import in_camera_order
from reid_models.crops.crop import Indices, cameras_of, column
from reid_models.crops.training_set import PictureSettings, TrainingSet, as_planes
from reid_models.method import Batch, Epoch
from tracker.errors import InputError

NEGLECT_DECAY = 0.99


class PairSettings(PictureSettings):
    size: tuple[PositiveInt, PositiveInt] = (64, 32)
    augment: Augmentation = Augmentation(flip=0)
    batch: PositiveInt = 128
    copies: PositiveInt = 5
    copy_shift: Share = 0.05
    positives_per_epoch: PositiveInt | None = None
    """By default all of them: every pair across cameras, in every pair of copies."""
    negatives_per_positive: PositiveFloat = 5.0
    balancing_epochs: PositiveInt = 10
    """How long the ratio takes to rise from 1 to `negatives_per_positive`."""
    negative_pool: int = Field(default=4_000_000, ge=2)
    """The negative pairs that bootstrapping keeps scores for."""


def negative_ratio(settings: PairSettings, epoch: int) -> float:
    risen = min(epoch / settings.balancing_epochs, 1)
    return 1 + risen * (settings.negatives_per_positive - 1)


def updated_scores(scores: Tensor, selected: Tensor, match_probabilities: Tensor) -> Tensor:
    """Bootstrapping's s_k, given fresh predictions for the selected negatives. Small is hard."""
    updated = NEGLECT_DECAY * scores
    updated[selected] = (1 - match_probabilities + scores[selected]) / 2
    return updated


class Pairs:
    """Pairs are (N, 2) indices of crops from two cameras, in camera order."""

    def __init__(self, data: TrainingSet, settings: PairSettings, seed: int) -> None:
        self.crops = data.crops
        self._settings = settings
        self._identities, self._cameras = column(data.crops, "identity"), cameras_of(data.crops)
        within = [own[np.array(np.triu_indices(len(own), 1))] for own in data.members]
        self.positives = self._across_cameras(*np.concatenate(within, axis=1))
        if not len(self.positives):
            raise InputError(
                f"{self.crops[0].path.parent}: FPNN needs identities seen by two cameras"
            )
        rng = np.random.default_rng(seed)
        self._offsets = settings.copy_shift * rng.uniform(
            -1, 1, (len(self.crops), settings.copies, 2)
        )
        self.pool = self.random_negatives(settings.negative_pool, rng)

    def positives_per_epoch(self) -> int:
        everything = len(self.positives) * self._settings.copies**2
        return min(self._settings.positives_per_epoch or everything, everything)

    def random_negatives(self, count: int, rng: np.random.Generator) -> Indices:
        found = np.empty((0, 2), int)
        while len(found) < count:
            one, other = rng.integers(len(self.crops), size=(2, 2 * count))
            differ = self._identities[one] != self._identities[other]
            found = np.concatenate([found, self._across_cameras(one[differ], other[differ])])
        return found[:count]

    def balanced_epoch(self, number: int, rng: np.random.Generator) -> Epoch:
        count = round(self.positives_per_epoch() * negative_ratio(self._settings, number))
        return self.epoch(self.random_negatives(count, rng), rng)

    def epoch(self, negatives: Indices, rng: np.random.Generator) -> Epoch:
        """These negatives, each in one pair of copies, mixed with the epoch's positives."""
        copies = self._settings.copies
        shape = (len(self.positives), copies, copies)
        chosen = rng.choice(np.prod(shape), self.positives_per_epoch(), replace=False)
        pair, *versions = np.unravel_index(chosen, shape)
        rows = np.concatenate(
            [
                np.column_stack([self.positives[pair], *versions]),
                np.column_stack([negatives, rng.integers(copies, size=negatives.shape)]),
            ]
        )
        plan = rows[samplers.shuffled(len(rows), self._settings.batch, rng)]
        return Epoch(len(plan), partial(self._load, plan))

    def _across_cameras(self, one: Indices, other: Indices) -> Indices:
        apart = self._cameras[one] != self._cameras[other]
        return in_camera_order(self.crops)(one[apart], other[apart])

    def _load(self, plan: Indices, number: int, rng: np.random.Generator) -> Batch:
        def copy(index: int, version: int) -> np.ndarray:
            picture = self.crops[index].read(alpha=True)
            picture = augment(picture, self._settings.size, self._settings.augment, rng)
            return moved(picture, self._offsets[index, version])

        first, second, first_copy, second_copy = plan[number].T
        return {
            "first": as_planes(list(map(copy, first, first_copy))),
            "second": as_planes(list(map(copy, second, second_copy))),
            "same": torch.from_numpy(self._identities[first] == self._identities[second]).long(),
        }

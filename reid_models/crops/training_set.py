"""One or more crop data sets, joined and checked for training, and the batches made of them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, Self

import numpy as np
import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor

from reid_models.crops import samplers
from reid_models.crops.augment import Augmentation, augment_batch, list_backdrops, read_backdrop
from reid_models.crops.crop import UNKNOWN, Crop, Indices, by_identity, check_readable, column
from reid_models.crops.layouts import read_crop_set
from reid_models.crops.viewpoints import with_viewpoints
from reid_models.method import Batch, Epoch, Sizes
from reid_models.recipe import Section
from tracker.errors import InputError
from tracker.inference.metadata import IMAGENET_MEAN, IMAGENET_STD

SET_LABELS = ("identity", "camera", "colour", "kind")
"""Their numbers mean different things in different data sets."""


class PictureSettings(Section):
    size: tuple[PositiveInt, PositiveInt] = (256, 128)
    """Height and width."""
    augment: Augmentation = Augmentation()


class CropSettings(PictureSettings):
    batch: int = Field(default=64, ge=2)
    """Crops a step, for each process."""
    sampler: Literal["shuffled", "identities", "anchored"] = "shuffled"
    per_identity: int = Field(default=4, ge=2)
    """K of the P×K batches that the last two samplers make."""

    @model_validator(mode="after")
    def _whole_groups(self) -> Self:
        groups, rest = divmod(self.batch, self.per_identity)
        if self.sampler != "shuffled" and (rest or groups < 2):
            raise ValueError("batch should be per_identity times 2 or more")
        return self

    def require_groups(self, purpose: str) -> None:
        if self.sampler == "shuffled":
            raise ValueError(f"data.sampler: {purpose} needs P×K batches; set it to identities")


@dataclass(frozen=True)
class TrainingSet:
    crops: Sequence[Crop]
    """Each of `SET_LABELS` is numbered from 0, without gaps."""
    members: Sequence[Indices]
    """The crops of each identity."""

    def count(self, label: str) -> int:
        return int(column(self.crops, label).max()) + 1

    def sizes(self) -> Sizes:
        labels = np.stack([column(self.crops, name) for name in (*SET_LABELS, "viewpoint")])
        return {
            "identities": len(self.members),
            "crops": len(self.crops),
            "labels_checksum": zlib.crc32(labels.tobytes()),
        }

    def plan(self, settings: CropSettings, rng: np.random.Generator) -> Indices:
        if settings.sampler == "shuffled":
            return samplers.shuffled(len(self.crops), settings.batch, rng)
        anchored = settings.sampler == "anchored"
        groups = samplers.anchored_groups if anchored else samplers.identity_groups
        each = settings.per_identity
        return groups(self.members, settings.batch // each, each, rng)

    def epoch(self, settings: PictureSettings, plan: Indices) -> Epoch:
        """Batches with `images`, their `index` here, and each of a crop's labels."""
        return Epoch(len(plan), partial(self._load, settings, plan))

    def _load(
        self, settings: PictureSettings, plan: Indices, number: int, rng: np.random.Generator
    ) -> Batch:
        crops = [self.crops[index] for index in plan[number]]
        read = [crop.read(alpha=True) for crop in crops]
        pictures = augment_batch(read, settings.size, settings.augment, rng)
        labels = {name: torch.from_numpy(column(crops, name)) for name in SET_LABELS}
        return {"images": as_input(pictures), "index": torch.from_numpy(plan[number]), **labels}


def read_training_set(
    folders: Sequence[Path],
    backdrops: Path | None = None,
    viewpoints: Sequence[Path] | None = None,
) -> TrainingSet:
    """Viewpoints are read only if `viewpoints` is given; it may name no extra files."""
    numbers: dict[str, dict[tuple[int, int], int]] = {label: {} for label in SET_LABELS}
    joined = []
    for place, folder in enumerate(folders):
        if folder.resolve() in [earlier.resolve() for earlier in folders[:place]]:
            raise InputError(f"{folder}: given twice, which would make each identity two")
        found = read_crop_set(folder)
        if not found.train:
            raise InputError(f"{folder}: read as {found.layout}, it has no training pictures")
        crops = found.train
        if viewpoints is not None:
            crops = with_viewpoints(crops, folder, viewpoints)
        for label, known in numbers.items():
            for value in sorted(set(column(crops, label).tolist()) - {UNKNOWN}):
                known[place, value] = len(known)
        for crop in crops:
            labels = {k: numbers[k].get((place, getattr(crop, k)), UNKNOWN) for k in SET_LABELS}
            joined.append(replace(crop, **labels))  # type: ignore[arg-type]
    members = list(by_identity(joined).values())
    if len(members) < 2 or len(members) == len(joined):
        raise InputError(
            f"{folders[0]}: has {len(joined)} pictures of {len(members)} identities; training "
            "needs two identities or more, and some with several pictures"
        )
    check_readable(joined)
    for path in list_backdrops(backdrops) if backdrops else ():
        read_backdrop(path)
    return TrainingSet(joined, members)


def as_planes(pictures: Sequence[np.ndarray]) -> Tensor:
    """BGR pictures to (batch, 3, height, width), RGB from 0 to 255."""
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).flip(1).contiguous().float()


def as_input(pictures: Sequence[np.ndarray]) -> Tensor:
    """The same, with ImageNet's mean and deviation."""
    mean, std = (torch.tensor(values)[:, None, None] for values in (IMAGENET_MEAN, IMAGENET_STD))
    return (as_planes(pictures) - mean) / std

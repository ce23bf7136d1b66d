"""What the methods that turn a crop into one vector share: data, scoring and export."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, TypeVar

import cv2
import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.export import Dim
from torch.nn import functional as F

from reid_models.crops.augment import Augmentation, augment
from reid_models.crops.comparing import by_cosine, in_batches
from reid_models.crops.crop import Crop, cameras_of, column
from reid_models.crops.evaluation import evaluate_crops
from reid_models.crops.training_set import (
    CropSettings,
    PictureSettings,
    TrainingSet,
    as_input,
    read_training_set,
)
from reid_models.method import CHECKED_BATCHES, Epoch, Graph, Method, Sizes
from reid_models.protocol import Protocol, Scores
from reid_models.recipe import Recipe, Section
from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.inference.metadata import Label, ModelInfo, Similarity

SUMMARY_CROPS, SUMMARY_CROPS_PER_IDENTITY = 2048, 8


class VectorSettings(Section):
    label: Label = "person"
    mirror: bool = False
    """Average with the mirror image's vector, at twice the cost."""
    width: PositiveInt | None = None
    """Shorten the vector to its main components, found when training ends."""


class EmbedderRecipe(Recipe):
    data: PictureSettings = CropSettings()
    vector: VectorSettings = VectorSettings()


RecipeT = TypeVar("RecipeT", bound=EmbedderRecipe)


class Summary(nn.Module):
    """What is kept of the training data's vectors: their main components and statistics."""

    fitted: Tensor
    components: Tensor
    mean_vector: Tensor
    same: Tensor
    different_spread: Tensor

    def __init__(self, full_width: int, width: int | None) -> None:
        super().__init__()
        if width and width > min(full_width, SUMMARY_CROPS):
            raise InputError(
                f"vector.width: at most {min(full_width, SUMMARY_CROPS)} for this model"
            )
        self.register_buffer("fitted", torch.tensor(False))
        self.register_buffer("components", torch.zeros(width or 0, full_width))
        self.register_buffer("mean_vector", torch.zeros(width or full_width))
        self.register_buffer("same", torch.zeros(()))
        self.register_buffer("different_spread", torch.ones(()))

    def fit(self, vectors: Tensor, crops: Sequence[Crop]) -> None:
        if len(self.components):
            # Not centred: these directions keep the cosines, and the tracker does its own centring.
            main = torch.linalg.svd(vectors, full_matrices=False).Vh[: len(self.components)]
            self.components.zero_()[: len(main)] = main
            vectors = F.normalize(vectors @ self.components.cpu().T)
        self.mean_vector.copy_(vectors.mean(dim=0))
        centred = F.normalize(vectors - vectors.mean(dim=0))
        cosines = (centred @ centred.T).numpy()
        same, same_camera = (
            x[:, None] == x for x in (column(crops, "identity"), cameras_of(crops))
        )
        matches = same & ~same_camera
        if not matches.any():
            matches = same & ~np.eye(len(crops), dtype=bool)
        self.same.fill_(float(cosines[matches].mean()))
        self.different_spread.fill_(max(float(cosines[~same].std()), 1e-6))
        self.fitted.fill_(True)

    def similarity(self) -> Similarity | None:
        if not self.fitted:
            return None
        return Similarity(
            mean_vector=tuple(round(value, 6) for value in self.mean_vector.tolist()),
            same=self.same.item(),
            different_spread=self.different_spread.item(),
        )


class UnitVectors(nn.Module):
    """Images to finished vectors: the one definition that scoring and export both use."""

    def __init__(self, method: "CropEmbedder", shortened: bool) -> None:
        super().__init__()
        self.method = method
        self.shortened = shortened

    def forward(self, images: Tensor) -> Tensor:
        vectors = self.method.describe(images)
        if self.method.recipe.vector.mirror:
            vectors = vectors + self.method.describe(images.flip(3))
        if self.shortened:
            vectors = F.normalize(vectors) @ self.method.summary.components.T
        return F.normalize(vectors)


class CropEmbedder(Method[RecipeT, TrainingSet]):
    """A subclass builds its layers, calls `add_summary`, and writes `describe` and `stages`."""

    finish_bound: ClassVar[tuple[str, ...]] = ("summary.",)

    def add_summary(self, width: int) -> None:
        self.summary = Summary(width, self.recipe.vector.width)

    @abstractmethod
    def describe(self, images: Tensor) -> Tensor:
        """(batch, 3, height, width) to (batch, width), to be compared by cosine."""

    @classmethod
    def read_data(cls, recipe: RecipeT, folders: Sequence[Path]) -> tuple[TrainingSet, Sizes]:
        data = read_training_set(folders, recipe.data.augment.backdrops)
        return data, data.sizes()

    def crop_epoch(self, data: TrainingSet, number: int, rng: np.random.Generator) -> Epoch:
        """An epoch as the recipe's sampler makes it."""
        assert isinstance(self.recipe.data, CropSettings)
        return data.epoch(self.recipe.data, data.plan(self.recipe.data, rng))

    def unit_vectors(self) -> UnitVectors:
        return UnitVectors(self, bool(self.recipe.vector.width and self.summary.fitted))

    @torch.no_grad()
    def run_on(self, pictures: Sequence[np.ndarray], network: nn.Module | None = None) -> Floats:
        """Each BGR picture's finished vector, or what `network` makes of it."""
        images = as_input([cv2.resize(p, self.recipe.data.size[::-1]) for p in pictures])
        return (network or self.unit_vectors())(images.to(self.device)).cpu().numpy()

    def apply_to(self, crops: Sequence[Crop], network: nn.Module | None = None) -> Floats:
        """`run_on` for any number of crops. A cut-out is put on colour blotches."""
        size, plain = self.recipe.data.size, Augmentation(flip=0)
        rng = np.random.default_rng(0)

        def work(batch: Sequence[Crop]) -> Floats:
            return self.run_on(
                [augment(c.read(alpha=True), size, plain, rng) for c in batch], network
            )

        return in_batches(crops, work)

    def evaluate(self, folder: Path, protocol: Protocol) -> Scores:
        return evaluate_crops(folder, protocol, lambda crops: by_cosine(self.apply_to(crops)))

    def finish(self, data: TrainingSet) -> None:
        rng = np.random.default_rng(self.recipe.seed)
        mixed = rng.permutation(len(data.members)).tolist()
        order = sorted(mixed, key=lambda identity: len(data.members[identity]) == 1)
        picks = [rng.permutation(data.members[i])[:SUMMARY_CROPS_PER_IDENTITY] for i in order]
        crops = [data.crops[index] for index in np.concatenate(picks)[:SUMMARY_CROPS]]
        vectors = self.apply_to(crops, UnitVectors(self, shortened=False))
        self.summary.fit(torch.from_numpy(vectors), crops)

    def graphs(self) -> Sequence[Graph]:
        size = self.recipe.data.size
        info = ModelInfo(
            task="embedder",
            method=self.recipe.method,
            classes=(self.recipe.vector.label,),
            input_size=size,
            similarity=self.summary.similarity(),
        )
        rng = np.random.default_rng(0)
        examples = [(as_input(example_pictures(batch, size, rng)),) for batch in CHECKED_BATCHES]
        return [
            Graph(self.unit_vectors(), info, {"images": {0: Dim("batch")}}, ["vectors"], examples)
        ]


def example_pictures(
    count: int, size: tuple[int, int], rng: np.random.Generator
) -> list[np.ndarray]:
    """Colour blotches. They differ from each other as photographs do, which noise would not."""
    nothing = np.zeros((*size, 4), np.uint8)
    return [augment(nothing, size, Augmentation(), rng) for _ in range(count)]

"""SGGNN on the vectors of an embedder that is already trained, as search uses it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from pydantic import Field

from reid_models.checkpoint import FINAL_NAME, load_method
from reid_models.crops import samplers
from reid_models.crops.augment import Augmentation, augment
from reid_models.crops.comparing import by_cosine, in_batches, most_similar
from reid_models.crops.crop import Crop, Indices, column
from reid_models.crops.embedder import CropEmbedder
from reid_models.crops.evaluation import evaluate_crops
from reid_models.crops.training_set import read_training_set
from reid_models.method import Batch, Epoch, Graph, Method, Sizes, Stage
from reid_models.methods.sggnn.network import STAGES, GraphSettings, Reranker, SimilarityGraph
from reid_models.protocol import Protocol, Scores
from reid_models.recipe import Recipe, Section
from reid_models.training.processes import choose_device
from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.inference.embedder import Embedder
from tracker.inference.metadata import Label
from tracker.inference.session import open_model
from tracker.weights import model_path


class FrozenSettings(GraphSettings):
    embedder: str
    """An ONNX file, a checkpoint or a built-in name."""
    label: Label = "person"


class ShortlistSettings(Section):
    probes: int = Field(default=16, ge=2)
    """A step, each with its own shortlist."""
    augment: Augmentation = Augmentation()
    """Applied once. An embedder knows its own training crops too well to make real mistakes."""


class FrozenRecipe(Recipe):
    model: FrozenSettings
    data: ShortlistSettings = ShortlistSettings()


class FrozenEmbedder:
    def __init__(self, source: str) -> None:
        path = model_path(source)
        if path.is_dir() or path.suffix == ".safetensors":
            method = load_method(path)
            if not isinstance(method, CropEmbedder):
                raise InputError(f"{path}: {method.recipe.method} gives no vector for a crop")
            self._embed = method.to(choose_device("auto")).run_on
            path = path / FINAL_NAME if path.is_dir() else path
        else:
            model = open_model(path, threads=torch.get_num_threads())
            self._embed, path = Embedder(model).embed, model.path  # type: ignore[assignment]
        self.checksum = zlib.crc32(path.read_bytes())

    def vectors(self, crops: Sequence[Crop], changes: Augmentation, seed: int = 0) -> Floats:
        rng = np.random.default_rng(seed)

        def work(batch: Sequence[Crop]) -> Floats:
            pictures = [crop.read(alpha=True) for crop in batch]
            return self._embed([augment(p, p.shape[:2], changes, rng) for p in pictures])

        return in_batches(crops, work)


@dataclass(frozen=True)
class Shortlists:
    """Each training vector's nearest others: the graphs that the re-ranker will meet in use."""

    vectors: Floats
    identities: Indices
    nearest: Indices

    def epoch(self, probes: int, number: int, rng: np.random.Generator) -> Epoch:
        plan = samplers.shuffled(len(self.vectors), probes, rng)
        return Epoch(len(plan), partial(self._load, plan))

    def _load(self, plan: Indices, number: int, rng: np.random.Generator) -> Batch:
        probes, gallery = plan[number], self.nearest[plan[number]]
        return {
            "probes": torch.from_numpy(self.vectors[probes]),
            "probe_identity": torch.from_numpy(self.identities[probes]),
            "gallery": torch.from_numpy(self.vectors[gallery]),
            "gallery_identity": torch.from_numpy(self.identities[gallery]),
        }


class FrozenSGGNN(Method[FrozenRecipe, Shortlists]):
    recipe_type = FrozenRecipe
    stage_names = STAGES

    def __init__(self, recipe: FrozenRecipe, sizes: Sizes, pretrained: bool) -> None:
        super().__init__(recipe, sizes, pretrained)
        self.network = SimilarityGraph(sizes["width"], recipe.model)

    @classmethod
    def read_data(cls, recipe: FrozenRecipe, folders: Sequence[Path]) -> tuple[Shortlists, Sizes]:
        embedder = FrozenEmbedder(recipe.model.embedder)
        data = read_training_set(folders, recipe.data.augment.backdrops)
        vectors = embedder.vectors(data.crops, recipe.data.augment, recipe.seed)
        everything = np.arange(len(vectors))
        length = min(max(recipe.model.shortlist, 2), len(vectors) - 1)
        nearest = np.empty((len(vectors), length), int)
        for probe, similarity in enumerate(by_cosine(vectors)(everything, everything)):
            similarity[probe] = -np.inf
            nearest[probe] = most_similar(similarity, length)
        sizes = data.sizes() | {"width": vectors.shape[1], "embedder_checksum": embedder.checksum}
        return Shortlists(vectors, column(data.crops, "identity"), nearest), sizes

    def stages(self, data: Shortlists) -> Sequence[Stage]:
        epoch = partial(data.epoch, self.recipe.data.probes)
        return self.network.stages(
            self, lambda batch: self.network.losses(batch, self.stage), epoch
        )

    def evaluate(self, folder: Path, protocol: Protocol) -> Scores:
        model = self.recipe.model
        embedder = FrozenEmbedder(model.embedder)
        if embedder.checksum != self.sizes["embedder_checksum"]:
            raise InputError(
                f"{model.embedder}: has changed since this re-ranker was trained on it"
            )
        rerank = Reranker(self.network, self.stage).rerank if protocol.rerank else None
        embed = partial(embedder.vectors, changes=Augmentation(flip=0))
        return evaluate_crops(
            folder, protocol, lambda crops: by_cosine(embed(crops), rerank, model.shortlist)
        )

    def graphs(self) -> Sequence[Graph]:
        return [Reranker(self.network, self.stage).for_export(self.recipe.model.label)]

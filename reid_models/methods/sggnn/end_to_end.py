"""SGGNN as published: the graph and its embedder are trained together."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import model_validator
from torch import Tensor
from torch.nn import functional as F

from reid_models.backbone import Backbone, BackboneSettings
from reid_models.crops.comparing import by_cosine
from reid_models.crops.embedder import CropEmbedder, EmbedderRecipe
from reid_models.crops.evaluation import evaluate_crops
from reid_models.crops.training_set import CropSettings, TrainingSet
from reid_models.method import Batch, Graph, Losses, Sizes, Stage
from reid_models.methods.sggnn.network import STAGES, GraphSettings, Reranker, SimilarityGraph
from reid_models.protocol import Protocol, Scores


class SGGNNSettings(GraphSettings):
    backbone: BackboneSettings = BackboneSettings()


class SGGNNRecipe(EmbedderRecipe):
    model: SGGNNSettings = SGGNNSettings()
    data: CropSettings = CropSettings(batch=192, sampler="identities")

    @model_validator(mode="after")
    def _suits_the_graph(self) -> Self:
        self.data.require_groups("SGGNN")
        if self.vector.width:
            raise ValueError("vector.width: the graph reads whole vectors; leave it out")
        return self


class SGGNN(CropEmbedder[SGGNNRecipe]):
    recipe_type = SGGNNRecipe
    stage_names = STAGES

    def __init__(self, recipe: SGGNNRecipe, sizes: Sizes, pretrained: bool) -> None:
        super().__init__(recipe, sizes, pretrained)
        self.backbone = Backbone(recipe.model.backbone, recipe.data.size, pretrained)
        self.network = SimilarityGraph(self.backbone.channels, recipe.model)
        self.add_summary(self.backbone.channels)

    def describe(self, images: Tensor) -> Tensor:
        return self.backbone(images).mean(dim=(2, 3))

    def losses(self, batch: Batch) -> Losses:
        """Each identity's first image is a probe; all the others form one shared gallery."""
        groups = (-1, self.recipe.data.per_identity)
        vectors = F.normalize(self.describe(batch["images"])).unflatten(0, groups)
        identities = batch["identity"].unflatten(0, groups)
        pairs = {
            "probes": vectors[:, 0],
            "probe_identity": identities[:, 0],
            "gallery": vectors[:, 1:].flatten(0, 1)[None],
            "gallery_identity": identities[:, 1:].flatten()[None],
        }
        return self.network.losses(pairs, self.stage)

    def stages(self, data: TrainingSet) -> Sequence[Stage]:
        return self.network.stages(self, self.losses, partial(self.crop_epoch, data))

    def evaluate(self, folder: Path, protocol: Protocol) -> Scores:
        rerank = Reranker(self.network, self.stage).rerank if protocol.rerank else None
        shortlist = self.recipe.model.shortlist
        return evaluate_crops(
            folder, protocol, lambda crops: by_cosine(self.apply_to(crops), rerank, shortlist)
        )

    def graphs(self) -> Sequence[Graph]:
        reranker = Reranker(self.network, self.stage)
        return [*super().graphs(), reranker.for_export(self.recipe.vector.label, "_reranker")]

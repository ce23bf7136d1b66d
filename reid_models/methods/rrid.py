"""Relation network for person re-identification (Park and Ham, AAAI 2020)."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from reid_models.backbone import Backbone, BackboneSettings
from reid_models.crops.embedder import CropEmbedder, EmbedderRecipe
from reid_models.crops.samplers import identity_groups
from reid_models.crops.training_set import CropSettings, TrainingSet
from reid_models.losses import identity_loss, margin_loss, pair_loss, triplet_loss
from reid_models.method import Batch, Epoch, Losses, Sizes, Stage, Update
from reid_models.partwise import PartwiseBlock, max_stripes, part_classifiers
from reid_models.recipe import Section

Contrast = Literal["released", "paper"]
_ROWS_AT_ONCE = 1024


class RRIDSettings(Section):
    backbone: BackboneSettings = BackboneSettings(keep_last_resolution=True)
    scales: tuple[Annotated[int, Field(ge=2)], ...] = Field(default=(6, 4, 2), min_length=1)
    width: PositiveInt = 256
    relation: bool = True
    """False leaves plain stripes."""
    global_pooling: Literal["gcp", "gap", "gmp", "gap+gmp", "none"] = "gcp"
    contrast: Contrast = "released"
    classify: Literal["all", "outputs"] = "all"
    """The released code classifies every q, a and b; the paper only the outputs q."""
    neck: bool = False
    """Not in the paper: batch norm before the classifiers and in the descriptor. With centred
    inputs, the classifiers need far fewer steps."""
    margin: NonNegativeFloat = 1.2
    identity_weight: NonNegativeFloat = 2.0
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)
    cosine_weight: NonNegativeFloat = 0.0
    """Not in the paper: losses on the whole descriptor's cosines, which its users compare."""
    lookalikes: NonNegativeInt = 0
    """Not in the paper: batch an identity with some of this many that the classifiers find most
    like it. Among random ones, a trained network has nothing left to tell apart."""


class RRIDRecipe(EmbedderRecipe):
    model: RRIDSettings = RRIDSettings()
    data: CropSettings = CropSettings(size=(384, 128), sampler="anchored")

    @model_validator(mode="after")
    def _has_triplets(self) -> Self:
        self.data.require_groups("the triplet loss")
        return self


def rest_of_parts(parts: Tensor) -> Tensor:
    """For each part, the mean of all the others. (batch, parts, channels) in and out."""
    return (parts.sum(dim=1, keepdim=True) - parts) / (parts.shape[1] - 1)


def contrastive_pool(parts: Tensor, form: Contrast) -> tuple[Tensor, Tensor]:
    """Each channel's strongest response and what contrasts with it, both (batch, 1, channels)."""
    strongest = parts.amax(dim=1, keepdim=True)
    if form == "paper":
        return strongest, parts.mean(dim=1, keepdim=True) - strongest
    return strongest, (parts.sum(dim=1, keepdim=True) - strongest) / (parts.shape[1] - 1)


class Fusion(nn.Module):
    """q = a + B([a; b]), with a = B(own) and b = B(context). Without a context, q = a."""

    def __init__(self, parts: int, channels: int, width: int, has_context: bool) -> None:
        super().__init__()
        self.own = PartwiseBlock(parts, channels, width)
        self.context = PartwiseBlock(parts, channels, width) if has_context else None
        self.fuse = PartwiseBlock(parts, 2 * width, width) if has_context else None

    def forward(self, own: Tensor, context: Tensor | None) -> list[Tensor]:
        """[q, a, b], or [q]; each is (batch, parts, width)."""
        a = self.own(own)
        if self.context is None or self.fuse is None:
            return [a]
        b = self.context(context)
        return [a + self.fuse(torch.cat([a, b], dim=2)), a, b]


class Scale(nn.Module):
    """The local and global features of one number of stripes."""

    def __init__(self, stripes: int, channels: int, settings: RRIDSettings) -> None:
        super().__init__()
        self.stripes = stripes
        self.settings = settings
        pooling = settings.global_pooling
        self.local = Fusion(stripes, channels, settings.width, settings.relation)
        self.whole = None
        if pooling != "none":
            self.whole = Fusion(1, channels, settings.width, has_context=pooling == "gcp")

    def forward(self, maps: Tensor) -> list[list[Tensor]]:
        parts = max_stripes(maps, self.stripes)
        features = [self.local(parts, rest_of_parts(parts))]
        if self.whole:
            strongest, contrast = contrastive_pool(parts, self.settings.contrast)
            average = maps.mean(dim=(2, 3))[:, None]
            pooled = {"gap": average, "gap+gmp": average + strongest}
            features.append(
                self.whole(pooled.get(self.settings.global_pooling, strongest), contrast)
            )
        return features


class RRID(CropEmbedder[RRIDRecipe]):
    recipe_type = RRIDRecipe
    stage_names = ("rrid",)
    data_bound = ("classifiers.",)
    finish_bound = (*CropEmbedder.finish_bound, "lookalikes")

    lookalikes: Tensor

    def __init__(self, recipe: RRIDRecipe, sizes: Sizes, pretrained: bool) -> None:
        super().__init__(recipe, sizes, pretrained)
        model = recipe.model
        self.backbone = Backbone(model.backbone, recipe.data.size, pretrained)
        self.scales = nn.ModuleList(Scale(n, self.backbone.channels, model) for n in model.scales)
        with torch.no_grad():
            outputs, classified = self.eval().features(torch.zeros(1, 3, *recipe.data.size))
        self.train()
        self.neck = nn.BatchNorm1d(classified.numel(), affine=False) if model.neck else None
        self.classifiers = part_classifiers(classified.shape[1], model.width, sizes["identities"])
        self.add_summary(outputs.numel())
        nearest = (sizes["identities"], min(model.lookalikes, sizes["identities"] - 1))
        self.register_buffer("lookalikes", torch.zeros(nearest).long(), bool(model.lookalikes))

    def features(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs q, and all that is classified, q first; each is (batch, vectors, width)."""
        maps = self.backbone(images)
        groups = [group for scale in self.scales for group in scale(maps)]
        outputs = torch.cat([group[0] for group in groups], dim=1)
        if self.recipe.model.classify == "outputs":
            return outputs, outputs
        return outputs, torch.cat(
            [outputs, *(part for group in groups for part in group[1:])], dim=1
        )

    def centred(self, classified: Tensor) -> Tensor:
        return self.neck(classified.flatten(1)).view_as(classified) if self.neck else classified

    def describe(self, images: Tensor) -> Tensor:
        outputs, classified = self.features(images)
        return self.centred(classified)[:, : outputs.shape[1]].flatten(1)

    def losses(self, batch: Batch) -> Losses:
        model = self.recipe.model
        outputs, classified = self.features(batch["images"])
        centred, identities = self.centred(classified), batch["identity"]
        named = identity_loss(self.classifiers(centred), identities, model.label_smoothing)
        losses = {
            "triplet": triplet_loss(outputs, identities, model.margin),
            "identity": model.identity_weight * named,
        }
        if model.cosine_weight:
            vectors = centred[:, : outputs.shape[1]].flatten(1)
            losses["cosine"] = model.cosine_weight * (
                pair_loss(vectors, identities)
                + margin_loss(vectors, self.prototypes()[:, : vectors.shape[1]], identities)
            )
        return losses

    def prototypes(self) -> Tensor:
        """Each identity as the classifiers see it, (identities, classified values)."""
        return self.classifiers.weight.flatten(0, 1).T

    def stages(self, data: TrainingSet) -> Sequence[Stage]:
        updates = [Update([self], self.losses)]
        if not self.recipe.model.lookalikes:
            return [Stage("rrid", updates, partial(self.crop_epoch, data))]
        epoch = partial(self._lookalike_epoch, data)
        return [Stage("rrid", updates, epoch, begin_epoch=self._find_lookalikes)]

    def _find_lookalikes(self, epoch: int) -> None:
        prototypes = F.normalize(self.prototypes())
        for rows in torch.arange(len(prototypes), device=self.device).split(_ROWS_AT_ONCE):
            cosines = (prototypes[rows] @ prototypes.T).scatter_(1, rows[:, None], -torch.inf)
            self.lookalikes[rows] = cosines.topk(self.lookalikes.shape[1]).indices

    def _lookalike_epoch(self, data: TrainingSet, number: int, rng: np.random.Generator) -> Epoch:
        settings, nearest = self.recipe.data, self.lookalikes.cpu().numpy()
        each = settings.per_identity
        plan = identity_groups(data.members, settings.batch // each, each, rng, nearest)
        return data.epoch(settings, plan)

"""Part-based convolutional baseline, with refined part pooling (Sun et al., ECCV 2018)."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from reid_models.backbone import Backbone, BackboneSettings
from reid_models.crops.embedder import CropEmbedder, EmbedderRecipe
from reid_models.crops.training_set import CropSettings, TrainingSet
from reid_models.losses import identity_loss, triplet_loss
from reid_models.method import Batch, Losses, Sizes, Stage, Update
from reid_models.partwise import PartwiseBlock, average_stripes, part_classifiers
from reid_models.recipe import Section


class PCBSettings(Section):
    backbone: BackboneSettings = BackboneSettings(keep_last_resolution=True)
    stripes: PositiveInt = 6
    """1 is the global-pooling baseline."""
    width: PositiveInt = 256
    dropout: float = Field(default=0.5, ge=0, lt=1)
    shared_reduction: bool = True
    descriptor: Literal["pooled", "reduced"] = "reduced"
    """The paper's G or H."""
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)
    triplet_weight: NonNegativeFloat = 0.0
    """Not in the paper: a triplet loss on the unit descriptor. It needs P×K batches."""
    triplet_margin: NonNegativeFloat = 0.3


class PCBRecipe(EmbedderRecipe):
    model: PCBSettings = PCBSettings()
    data: CropSettings = CropSettings(size=(384, 128))

    @model_validator(mode="after")
    def _has_triplets(self) -> Self:
        if self.model.triplet_weight:
            self.data.require_groups("the triplet loss")
        return self


def pool_soft_parts(maps: Tensor, shares: Tensor) -> Tensor:
    """Pool (batch, channels, height, width) by each column's share in each part.

    `shares` is (batch, parts, height, width); the result is (batch, parts, channels).
    """
    parts, height, width = shares.shape[1:]
    return shares.flatten(2) @ maps.flatten(2).mT * (parts / (height * width))


class PCB(CropEmbedder[PCBRecipe]):
    """Stripes in the first stage; learned soft parts in the other two, which a recipe may skip."""

    recipe_type = PCBRecipe
    stage_names = ("pcb", "parts", "refine")
    data_bound = ("classifiers.",)

    def __init__(self, recipe: PCBRecipe, sizes: Sizes, pretrained: bool) -> None:
        super().__init__(recipe, sizes, pretrained)
        model = recipe.model
        self.backbone = Backbone(model.backbone, recipe.data.size, pretrained)
        channels = self.backbone.channels
        self.part_classifier = nn.Conv2d(channels, model.stripes, 1, bias=False)
        nn.init.zeros_(self.part_classifier.weight)
        self.dropout = nn.Dropout(model.dropout)
        reductions = 1 if model.shared_reduction else model.stripes
        self.reduction = PartwiseBlock(reductions, channels, model.width)
        self.classifiers = part_classifiers(model.stripes, model.width, sizes["identities"])
        self.add_summary(
            model.stripes * (channels if model.descriptor == "pooled" else model.width)
        )

    def part_shares(self, maps: Tensor) -> Tensor:
        """P(part | column). As in the authors' code, the map's mean is taken off first."""
        return self.part_classifier(maps - maps.mean(dim=(2, 3), keepdim=True)).softmax(dim=1)

    def pool(self, maps: Tensor) -> Tensor:
        if self.stage == "pcb":
            return average_stripes(maps, self.recipe.model.stripes)
        return pool_soft_parts(maps, self.part_shares(maps))

    def reduce(self, parts: Tensor) -> Tensor:
        model = self.recipe.model
        if not model.shared_reduction:
            return self.reduction(self.dropout(parts))
        as_one_part = self.dropout(parts).flatten(0, 1)[:, None]
        return self.reduction(as_one_part).reshape(-1, model.stripes, model.width)

    def describe(self, images: Tensor) -> Tensor:
        pooled = self.pool(self.backbone(images))
        return _joined(pooled if self.recipe.model.descriptor == "pooled" else self.reduce(pooled))

    def losses(self, batch: Batch) -> Losses:
        model = self.recipe.model
        pooled = self.pool(self.backbone(batch["images"]))
        reduced = self.reduce(pooled)
        logits = self.classifiers(reduced)
        losses = {"identity": identity_loss(logits, batch["identity"], model.label_smoothing)}
        if model.triplet_weight:
            vectors = F.normalize(_joined(pooled if model.descriptor == "pooled" else reduced))
            triplet = triplet_loss(vectors[:, None], batch["identity"], model.triplet_margin)
            losses["triplet"] = model.triplet_weight * triplet
        return losses

    def stages(self, data: TrainingSet) -> Sequence[Stage]:
        epoch = partial(self.crop_epoch, data)
        return [
            Stage("pcb", [Update([self], self.losses)], epoch, frozen=[self.part_classifier]),
            Stage("parts", [Update([self.part_classifier], self.losses)], epoch),
            Stage("refine", [Update([self], self.losses)], epoch),
        ]


def _joined(parts: Tensor) -> Tensor:
    return F.normalize(parts, dim=2).flatten(1)

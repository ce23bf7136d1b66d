"""VAMI's training stages and inference."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reid_models.crops.crop import UNKNOWN, Indices, column
from reid_models.crops.embedder import CropEmbedder
from reid_models.crops.training_set import TrainingSet, read_training_set
from reid_models.crops.viewpoints import VIEWPOINTS, nearest_viewpoints
from reid_models.method import Batch, Epoch, Losses, Sizes, Stage, Update
from reid_models.methods.vami.attention import (
    ViewAttention,
    attended_views,
    overlap_codes,
    viewpoint_centres,
)
from reid_models.methods.vami.losses import (
    attribute_loss,
    balanced_contrastive,
    feature_matching,
    known_label_loss,
)
from reid_models.methods.vami.networks import Discriminator, FeatureNet, Generator
from reid_models.methods.vami.settings import VAMIRecipe
from tracker.errors import InputError

ATTRIBUTES = {"identity": "identities", "kind": "kinds", "colour": "colours"}
"""Each label that F and D classify, and its name among the sizes."""


def view_sets(
    vehicles: Sequence[Indices], viewpoints: Indices, wanted: Indices, rng: np.random.Generator
) -> Indices:
    """For each vehicle's crops, a random one in each wanted viewpoint, or else the nearest."""

    def pick(own: Indices, view: Indices) -> int:
        # Shuffled for each view, so that a vehicle seen from one side does not repeat one crop.
        mixed = rng.permutation(own)
        return mixed[nearest_viewpoints(view, viewpoints[mixed])]

    return np.array([[pick(own, view) for view in wanted] for own in vehicles])


class VAMI(CropEmbedder[VAMIRecipe]):
    """The paper's first stage is two here: `features` trains F, and `attention` the attention."""

    recipe_type = VAMIRecipe
    stage_names = ("features", "attention", "real", "adversarial", "metric")
    data_bound = ("features.heads.", "discriminator.heads.", "crop_views")

    crop_views: Tensor
    """Each training crop's view: its label, or F's guess where it has none."""
    overlaps: Tensor

    def __init__(self, recipe: VAMIRecipe, sizes: Sizes, pretrained: bool) -> None:
        super().__init__(recipe, sizes, pretrained)
        model = recipe.model
        classes = {label: sizes[name] for label, name in ATTRIBUTES.items()}
        self.features = FeatureNet(model, recipe.data.size, classes, pretrained)
        if min(self.features.map_size) < 2:
            raise InputError("data.size: too small; U needs at least 2×2 places")
        self.attention = ViewAttention(model.width, len(model.views))
        self.inferring = Generator(model)
        self.real = Generator(model)
        self.discriminator = Discriminator(model, self.features.map_size, classes)
        self.register_buffer("crop_views", torch.full((sizes["crops"],), UNKNOWN))
        self.register_buffer("overlaps", overlap_codes(model.views), persistent=False)
        self._viewpoints = np.array([VIEWPOINTS.index(view) for view in model.views])
        self.add_summary(model.descriptor_width)

    @classmethod
    def read_data(cls, recipe: VAMIRecipe, folders: Sequence[Path]) -> tuple[TrainingSet, Sizes]:
        data = read_training_set(folders, recipe.data.augment.backdrops, recipe.data.viewpoints)
        if not data.count("viewpoint"):
            raise InputError(
                f"{folders[0]}: VAMI needs viewpoint labels, which are a separate file; put it in "
                "this folder or add --set 'data.viewpoints=[FILE]'. It may be VeRi's "
                "keypoint_train.txt, a .mat file of VAMI's authors, or lines like car7/1.jpg,rear"
            )
        return data, data.sizes() | {name: data.count(label) for label, name in ATTRIBUTES.items()}

    @property
    def infers_views(self) -> bool:
        """Until G_f has been trained, a checkpoint stands for F alone."""
        return self.stage in ("adversarial", "metric")

    def describe(self, images: Tensor) -> Tensor:
        maps = self.features.to_map(images)
        if not self.infers_views:
            return self.features.to_feature(maps)
        own_view = self.features.viewpoint(self.features.view_feature(maps)).argmax(dim=1)
        return self.discriminator(maps, self._inferred(maps, self.attention(maps)[0], own_view))[0]

    def finish(self, data: TrainingSet) -> None:
        if self.infers_views:
            super().finish(data)

    def stages(self, data: TrainingSet) -> Sequence[Stage]:
        labels = column(data.crops, "viewpoint")
        views = np.where(labels == UNKNOWN, UNKNOWN, nearest_viewpoints(labels, self._viewpoints))
        singles, sets = partial(self.crop_epoch, data), partial(self._view_set_epoch, data)

        def fill_views() -> None:
            if (self.crop_views == UNKNOWN).any():
                self._label_views(data, views)

        def cluster() -> None:
            features = self._label_views(data, views)
            centres = viewpoint_centres(features, views, len(self._viewpoints), self.recipe.seed)
            self.attention.centres.copy_(torch.from_numpy(centres))

        def start_adversarial() -> None:
            fill_views()
            self.inferring.load_state_dict(self.real.state_dict())

        single_view = partial(self._feature_losses, torch.from_numpy(views).to(self.device))
        judge = Update([self.discriminator], self._discriminator_losses)
        return [
            Stage("features", [Update([self.features], single_view)], singles),
            Stage(
                "attention",
                [Update([self.attention], self._attention_losses)],
                singles,
                begin=cluster,
            ),
            Stage(
                "real",
                [Update([self.real, self.discriminator], self._real_losses)],
                sets,
                begin=fill_views,
            ),
            Stage(
                "adversarial",
                [judge, Update([self.inferring], self._generator_losses)],
                sets,
                begin=start_adversarial,
            ),
            Stage(
                "metric",
                [judge, Update([self.inferring, self.attention], self._generator_losses)],
                sets,
                begin=fill_views,
            ),
        ]

    def _label_views(self, data: TrainingSet, views: Indices) -> np.ndarray:
        """Fill `crop_views`, and return every training crop's viewpoint feature."""
        net = self.features
        features = self.apply_to(
            data.crops, nn.Sequential(net.to_map, net.to_feature, net.to_view_feature)
        )
        guesses = net.viewpoint(torch.from_numpy(features).to(self.device)).argmax(dim=1)
        self.crop_views.copy_(torch.from_numpy(np.where(views == UNKNOWN, guesses.cpu(), views)))
        return features

    def _view_set_epoch(self, data: TrainingSet, number: int, rng: np.random.Generator) -> Epoch:
        """Every image of a set is an input too, so one pass of F serves both branches."""
        vehicles = min(self.recipe.data.vehicles, len(data.members))
        batch = vehicles * len(self._viewpoints)
        viewpoints = self._viewpoints[self.crop_views.cpu().numpy()]
        plan = [
            view_sets([data.members[i] for i in chosen], viewpoints, self._viewpoints, rng).ravel()
            for chosen in (
                rng.choice(len(data.members), vehicles, replace=False)
                for _ in range(-(-len(data.crops) // batch))
            )
        ]
        return data.epoch(self.recipe.data, np.array(plan))

    def _maps(self, batch: Batch) -> Tensor:
        """U from the frozen F, kept in the batch for the next update."""
        if "maps" not in batch:
            batch["maps"] = self.features.to_map(batch["images"])
        return batch["maps"]

    def _inferred(self, maps: Tensor, attention: Tensor, own_view: Tensor) -> Tensor:
        return self.inferring(attended_views(maps, attention, own_view))

    def _from_real_views(self, batch: Batch) -> Tensor:
        maps, views = self._maps(batch), len(self._viewpoints)
        if "real" not in batch:
            batch["real"] = self.real(maps.unflatten(0, (-1, views)).flatten(1, 2))
        return batch["real"].repeat_interleave(views, dim=0)

    def _real_and_inferred(self, batch: Batch, attention: Tensor) -> Tensor:
        """Each image's two descriptors, (2, batch, width)."""
        maps = self._maps(batch)
        inferred = self._inferred(maps, attention, self.crop_views[batch["index"]])
        return self.discriminator(maps, self._from_real_views(batch), inferred)

    def _attributes(self, heads: nn.ModuleDict, features: Tensor, batch: Batch) -> Tensor:
        return attribute_loss(heads, features, batch, self.recipe.model.label_smoothing)

    def _overlap_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        codes = self.overlaps[self.crop_views[batch["index"]]]
        return F.binary_cross_entropy_with_logits(logits, codes) * codes.shape[2]

    def _reid_loss(self, inferred: Tensor, batch: Batch) -> Tensor:
        model = self.recipe.model
        loss = balanced_contrastive(inferred, batch["identity"], model.margin, model.hard_negatives)
        return model.reid_weight * loss

    def _feature_losses(self, views: Tensor, batch: Batch) -> Losses:
        net = self.features
        features = net.to_feature(net.to_map(batch["images"]))
        view_logits = net.viewpoint(net.to_view_feature(features))
        return {
            "attributes": self._attributes(net.heads, features, batch),
            "viewpoint": known_label_loss(view_logits, views[batch["index"]]),
        }

    def _attention_losses(self, batch: Batch) -> Losses:
        return {"overlap": self._overlap_loss(self.attention(self._maps(batch))[1], batch)}

    def _real_losses(self, batch: Batch) -> Losses:
        (real,) = self.discriminator(self._maps(batch), self._from_real_views(batch))
        return {"attributes": self._attributes(self.discriminator.heads, real, batch)}

    def _discriminator_losses(self, batch: Batch) -> Losses:
        judge = self.discriminator
        real, inferred = self._real_and_inferred(batch, self.attention(self._maps(batch))[0])
        mistakes = F.softplus(-judge.is_real(real)) + F.softplus(judge.is_real(inferred))
        losses = {
            "d_adversarial": mistakes.mean(),
            "d_real_attributes": self._attributes(judge.heads, real, batch),
            "d_inferred_attributes": self._attributes(judge.heads, inferred, batch),
        }
        if self.stage == "metric":
            losses["d_reid"] = self._reid_loss(inferred, batch)
        return losses

    def _generator_losses(self, batch: Batch) -> Losses:
        attention, overlap = self.attention(self._maps(batch))
        real, inferred = self._real_and_inferred(batch, attention)
        losses = {"g_matching": feature_matching(real, inferred)}
        if weight := self.recipe.model.generator_attribute_weight:
            losses["g_attributes"] = weight * self._attributes(
                self.discriminator.heads, inferred, batch
            )
        if self.stage == "metric":
            losses["g_reid"] = self._reid_loss(inferred, batch)
            losses["overlap"] = self._overlap_loss(overlap, batch)
        return losses

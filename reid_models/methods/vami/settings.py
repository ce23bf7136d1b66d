"""VAMI's recipe."""

from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from reid_models.backbone import BackboneSettings
from reid_models.crops.embedder import EmbedderRecipe, VectorSettings
from reid_models.crops.training_set import CropSettings
from reid_models.crops.viewpoints import VIEWPOINTS, Viewpoint
from reid_models.recipe import Section
from tracker.inference.metadata import Label


class VAMISettings(Section):
    backbone: BackboneSettings | None = None
    """In place of F's first four convolutions."""
    width: int = Field(default=256, gt=0, multiple_of=8)
    """The channels of U. Every other layer but D's last keeps its published ratio to it."""
    descriptor_width: PositiveInt = 2048
    views: tuple[Viewpoint, ...] = Field(default=VIEWPOINTS, min_length=2)
    residual_blocks: PositiveInt = 4
    dropout: float = Field(default=0.5, ge=0, lt=1)
    margin: PositiveFloat = 1.0
    hard_negatives: bool = False
    """Balance the positive pairs with the batch's closest negative ones, not with all of them."""
    reid_weight: NonNegativeFloat = 1.0
    generator_attribute_weight: NonNegativeFloat = 0.0
    """Lets D's attribute heads guide G_f too, besides feature matching."""
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)

    @model_validator(mode="after")
    def _distinct_views(self) -> Self:
        if len(set(self.views)) < len(self.views):
            raise ValueError("views: name each once")
        return self


class ViewSettings(CropSettings):
    vehicles: int = Field(default=13, ge=2)
    """A step of the last three stages, each with one image for every view."""
    viewpoints: tuple[Path, ...] = ()
    """Label files, besides those in the data set's folder."""


class VehicleVector(VectorSettings):
    label: Label = "vehicle"


class VAMIRecipe(EmbedderRecipe):
    model: VAMISettings = VAMISettings()
    data: ViewSettings = ViewSettings(size=(256, 256))
    vector: VehicleVector = VehicleVector()

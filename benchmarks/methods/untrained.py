"""Baselines that have seen no identities."""

from collections.abc import Sequence

import numpy as np
import torch

from reid_models.backbone import Backbone, BackboneSettings
from reid_models.crops.comparing import Compare, by_cosine, in_batches
from reid_models.crops.crop import Crop
from reid_models.crops.training_set import as_input
from tracker.boxes import Floats
from tracker.inference.embedder import normalised

# The built-in embedders' trunk, whole and at the size that it was trained for.
IMAGENET_TRUNK, IMAGENET_SIZE = "mobilenetv3_large_100.ra_in1k", (224, 224)


def by_pixel_distance(crops: Sequence[Crop]) -> Compare:
    pixels = np.stack([crop.resized((64, 32)).ravel() for crop in crops]).astype(np.float32)
    return lambda queries, gallery: (
        -np.linalg.norm(pixels[gallery] - pixels[query], axis=1) for query in queries
    )


def by_imagenet_features(crops: Sequence[Crop]) -> Compare:
    trunk = Backbone(BackboneSettings(name=IMAGENET_TRUNK), IMAGENET_SIZE, pretrained=True).eval()

    @torch.no_grad()
    def pooled(batch: Sequence[Crop]) -> Floats:
        images = as_input([crop.resized(IMAGENET_SIZE) for crop in batch])
        return trunk(images).mean(dim=(2, 3)).numpy()

    return by_cosine(normalised(in_batches(crops, pooled)))

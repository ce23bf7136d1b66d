"""Finds what an image shows of each other viewpoint."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.cluster.vq import kmeans, vq
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn

from reid_models.crops.crop import UNKNOWN, Indices
from reid_models.crops.viewpoints import Viewpoint
from tracker.boxes import Floats

FACES = ("front", "side", "rear")
STEPS = 2


def overlap_codes(views: Sequence[Viewpoint]) -> Tensor:
    """Whether the front, side and rear are visible in both of two views, (views, views, 3)."""
    visible = torch.tensor([[face in view.split("-") for face in FACES] for view in views])
    return (visible[:, None] & visible).float()


def viewpoint_centres(features: Floats, views: Indices, count: int, seed: int) -> Floats:
    """k-means centres (count, width), put in the order of the labels that their members have."""
    centres = kmeans(features, min(count, len(features)), rng=seed)[0]
    centres = np.resize(centres, (count, features.shape[1]))  # k-means drops empty clusters.
    labelled = views != UNKNOWN
    agreement = np.zeros((count, count))
    np.add.at(agreement, (views[labelled], vq(features[labelled], centres)[0]), 1)
    return centres[linear_sum_assignment(agreement, maximize=True)[1]]


def attended_views(maps: Tensor, attention: Tensor, own_view: Tensor) -> Tensor:
    """X_f, (batch, views × channels, height, width): U under each map, but whole in its view."""
    own = own_view[:, None] == torch.arange(attention.shape[1], device=maps.device)
    masks = attention.masked_fill(own[..., None], 1).unflatten(2, maps.shape[2:])
    return (masks[:, :, None] * maps[:, None]).flatten(1, 2)


class AttentionStep(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.context = nn.Linear(width, width)
        self.column = nn.Linear(width, width)
        self.score = nn.Linear(width, 1, bias=False)  # A bias would cancel in the softmax.

    def forward(self, columns: Tensor, context: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
        """The map (batch, views, places), and the next context (batch, views, width)."""
        asked = self.context(context * centres).tanh() * self.score.weight
        attention = (asked @ self.column(columns).tanh().mT).softmax(dim=2)
        return attention, attention @ columns


class ViewAttention(nn.Module):
    centres: Tensor

    def __init__(self, width: int, views: int) -> None:
        super().__init__()
        self.register_buffer("centres", torch.zeros(views, width))
        self.steps = nn.ModuleList(AttentionStep(width) for _ in range(STEPS))
        self.overlap = nn.Linear(width, len(FACES))

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """From U, each view's map (batch, views, places) and overlap logits (batch, views, 3)."""
        columns = maps.flatten(2).mT
        context = columns.mean(dim=1, keepdim=True)
        for step in self.steps:
            attention, context = step(columns, context, self.centres)
        return attention, self.overlap(context)

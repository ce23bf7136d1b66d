"""VAMI's losses."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reid_models.crops.crop import UNKNOWN
from reid_models.losses import distances
from reid_models.method import Batch


def known_label_loss(logits: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    """Mean cross-entropy over the crops that have this label; 0 if none has."""
    total = F.cross_entropy(
        logits, labels, ignore_index=UNKNOWN, reduction="sum", label_smoothing=smoothing
    )
    return total / (labels != UNKNOWN).sum().clamp(min=1)


def attribute_loss(
    heads: nn.ModuleDict, features: Tensor, batch: Batch, smoothing: float
) -> Tensor:
    each = [
        known_label_loss(head(features), batch[name], smoothing) for name, head in heads.items()
    ]
    return torch.stack(each).sum()


def feature_matching(real: Tensor, inferred: Tensor) -> Tensor:
    return (real.mean(dim=0) - inferred.mean(dim=0)).square().sum()


def contrastive(apart: Tensor, same: Tensor, margin: float) -> Tensor:
    """For each pair, from its distance and whether it is one vehicle."""
    return torch.where(same, apart, (margin - apart).relu()).square() / 2


def balanced_contrastive(vectors: Tensor, identities: Tensor, margin: float, hard: bool) -> Tensor:
    """Over all pairs in the batch, with the positive and the negative ones weighing the same."""
    first, second = torch.triu_indices(len(vectors), len(vectors), 1, device=vectors.device)
    same = identities[first] == identities[second]
    losses = contrastive(distances(F.normalize(vectors))[first, second], same, margin)
    positive, negative = losses[same], losses[~same]
    if hard:
        negative = negative.topk(min(len(positive), len(negative))).values
    return (positive.mean() + negative.mean()) / 2

"""Losses that several methods use."""

import torch
from torch import Tensor
from torch.nn import functional as F


def identity_loss(logits: Tensor, identities: Tensor, smoothing: float = 0.0) -> Tensor:
    """The sum over heads of batch-mean cross-entropy. `logits` is (batch, heads, identities)."""
    heads = logits.shape[1]
    targets = identities.repeat_interleave(heads)
    return heads * F.cross_entropy(logits.flatten(0, 1), targets, label_smoothing=smoothing)


def distances(vectors: Tensor) -> Tensor:
    """Euclidean, between every two rows: (..., N, width) to (..., N, N)."""
    with torch.autocast(vectors.device.type, enabled=False):
        vectors = vectors.float()
        lengths = vectors.square().sum(dim=-1, keepdim=True)
        squared = lengths + lengths.mT - 2 * vectors @ vectors.mT
        return squared.clamp(min=1e-12).sqrt()  # The root's slope is infinite at 0.


def triplet_loss(vectors: Tensor, identities: Tensor, margin: float) -> Tensor:
    """The sum over heads of the batch-hard triplet loss. `vectors` is (batch, heads, width)."""
    apart = distances(vectors.transpose(0, 1))
    same = identities[:, None] == identities
    furthest_match = apart.masked_fill(~same, 0).amax(dim=2)
    nearest_other = apart.masked_fill(same, torch.inf).amin(dim=2)
    return (margin + furthest_match - nearest_other).relu().mean(dim=1).sum()

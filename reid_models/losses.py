"""Losses that several methods use."""

import torch
from torch import Tensor
from torch.nn import functional as F

COSINE_SCALE = 24.0
COSINE_MARGIN = 0.2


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


def margin_loss(vectors: Tensor, prototypes: Tensor, identities: Tensor) -> Tensor:
    """Cross-entropy of cosines, less a margin for the right one (Wang et al., CVPR 2018).

    `vectors` is (batch, width), and `prototypes` (identities, width).
    """
    cosines = (F.normalize(vectors) @ F.normalize(prototypes).T).float()
    margins = COSINE_MARGIN * F.one_hot(identities, len(prototypes))
    return F.cross_entropy(COSINE_SCALE * (cosines - margins), identities)


def pair_loss(vectors: Tensor, identities: Tensor) -> Tensor:
    """Every match should be nearer than every other identity: a soft batch-hard triplet loss on
    cosines (Sun et al., CVPR 2020, eq. 1). `vectors` is (batch, width)."""
    cosines = COSINE_SCALE * (1 - distances(F.normalize(vectors.float())).square() / 2)
    same = identities[:, None] == identities
    furthest_match = (-cosines).masked_fill(~same, -torch.inf).logsumexp(dim=1)
    nearest_other = cosines.masked_fill(same, -torch.inf).logsumexp(dim=1)
    return F.softplus(nearest_other + furthest_match + COSINE_SCALE * COSINE_MARGIN).mean()

"""The graph whose nodes are the pairs of one probe with each gallery image."""

from collections.abc import Callable

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.export import Dim
from torch.nn import functional as F

from reid_models.crops.comparing import SHORTLIST
from reid_models.method import CHECKED_BATCHES, Batch, Epoch, Graph, Losses, Stage, Update
from reid_models.recipe import Section
from tracker.boxes import Floats
from tracker.inference.metadata import Label, ModelInfo

STAGES = ("siamese", "graph")
# Far enough below any logit to vanish in a softmax, yet finite in half precision.
_NO_EDGE = -1e4


class GraphSettings(Section):
    alpha: float = Field(default=0.9, ge=0, le=1)
    """The share of a node that its neighbours' messages replace."""
    edge_weight: NonNegativeFloat = 1.0
    """Of the loss on the edges. 0 is the graph without guidance."""
    shortlist: PositiveInt = SHORTLIST


def edge_weights(logits: Tensor) -> Tensor:
    """A softmax over each node's other nodes. A lone node has no edges. (..., N, N) in and out."""
    places = torch.arange(logits.shape[-1], device=logits.device)
    itself = places[:, None] == places
    return logits.masked_fill(itself, _NO_EDGE).softmax(dim=-1).masked_fill(itself, 0)


def pass_messages(nodes: Tensor, messages: Tensor, weights: Tensor, alpha: float) -> Tensor:
    """d' = (1 − alpha) d + alpha W t. A node without edges is left as it is."""
    return (1 - alpha * weights.sum(dim=-1, keepdim=True)) * nodes + alpha * weights @ messages


class PairScorer(nn.Module):
    """The logit that two vectors show one identity: w · BN((a − b)²) + bias."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(width)
        self.linear = nn.Linear(width, 1)
        nn.init.constant_(self.linear.weight, -8 / width)  # Starts as a plain distance.

    def features(self, one: Tensor, other: Tensor) -> Tensor:
        squares = (one - other).square()
        return self.norm(squares.flatten(0, -2)).reshape(squares.shape)

    def all_pairs(self, vectors: Tensor) -> Tensor:
        """(graphs, N, width) to (graphs, N, N), without forming the N × N × width differences.

        The score is linear in the squared differences, so it is a weighted squared distance.
        """
        with torch.autocast(vectors.device.type, enabled=False):
            centred = vectors.float() - vectors.float().mean(dim=1, keepdim=True)
            mean, variance = self._statistics(centred)
            weight = self.linear.weight[0]
            slopes = weight * self.norm.weight * (variance + self.norm.eps).rsqrt()
            offset = self.linear.bias + (weight * self.norm.bias - slopes * mean).sum()
            lengths = (centred.square() * slopes).sum(dim=2, keepdim=True)
            return lengths + lengths.mT - 2 * (centred * slopes) @ centred.mT + offset

    def _statistics(self, centred: Tensor) -> tuple[Tensor, Tensor]:
        """Batch norm's mean and variance over all pairs i ≠ j, from the vectors' own moments."""
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None and norm.momentum
        if not self.training:
            return norm.running_mean, norm.running_var
        squares = centred.square()
        second, fourth = squares.mean(dim=1), squares.square().mean(dim=1)
        without_diagonal = centred.shape[1] / (centred.shape[1] - 1)
        mean = without_diagonal * 2 * second.mean(dim=0)
        mean_square = without_diagonal * (2 * fourth + 6 * second.square()).mean(dim=0)
        variance = (mean_square - mean.square()).clamp(min=0)
        norm.running_mean.lerp_(mean.detach(), norm.momentum)
        norm.running_var.lerp_(variance.detach(), norm.momentum)
        return mean, variance


class SimilarityGraph(nn.Module):
    """Takes unit vectors: probes (batch, width), and a gallery (N, width) for each or for all."""

    def __init__(self, width: int, settings: GraphSettings) -> None:
        super().__init__()
        self.width = width
        self.settings = settings
        self.nodes = PairScorer(width)
        self.edges = PairScorer(width)
        self.messages = nn.Sequential()
        for _ in range(2):
            linear = nn.Linear(width, width, bias=False)
            nn.init.eye_(linear.weight)  # A message starts as its node, which the scorer can read.
            self.messages.extend(nn.Sequential(linear, nn.BatchNorm1d(width), nn.ReLU()))

    def forward(self, probes: Tensor, gallery: Tensor, stage: str) -> tuple[Tensor, Tensor | None]:
        """The nodes' logits (batch, N), and after the siamese stage the edges' too."""
        # At this length, squared differences stay well above batch norm's epsilon.
        probes, gallery = probes * self.width**0.5, gallery * self.width**0.5
        nodes = self.nodes.features(probes[:, None], gallery)
        edges = None
        if stage == "graph":
            edges = self.edges.all_pairs(gallery)
            messages = self.messages(nodes.flatten(0, 1)).reshape(nodes.shape)
            nodes = pass_messages(nodes, messages, edge_weights(edges), self.settings.alpha)
        return self.nodes.linear(nodes)[..., 0], edges

    def losses(self, batch: Batch, stage: str) -> Losses:
        """From `probes` and `gallery`, and the identities of each."""
        nodes, edges = self(batch["probes"], batch["gallery"], stage)
        shown = batch["gallery_identity"]
        matches = batch["probe_identity"][:, None] == shown
        losses = {"nodes": F.binary_cross_entropy_with_logits(nodes, matches.float())}
        if edges is not None:
            pairs = ~torch.eye(shown.shape[1], dtype=torch.bool, device=shown.device)
            linked = (shown[:, :, None] == shown[:, None]).float()
            guidance = F.binary_cross_entropy_with_logits(edges[:, pairs], linked[:, pairs])
            losses["edges"] = self.settings.edge_weight * guidance
        return losses

    def stages(
        self,
        trains: nn.Module,
        losses: Callable[[Batch], Losses],
        epoch: Callable[[int, np.random.Generator], Epoch],
    ) -> list[Stage]:
        def copy_the_classifier() -> None:
            self.edges.load_state_dict(self.nodes.state_dict())

        updates = [Update([trains], losses)]
        return [
            Stage("siamese", updates, epoch, frozen=[self.edges, self.messages]),
            Stage("graph", updates, epoch, begin=copy_the_classifier),
        ]


class Reranker(nn.Module):
    """The probability of a match for each image of each probe's shortlist, (batch, N)."""

    def __init__(self, network: SimilarityGraph, stage: str) -> None:
        super().__init__()
        self.network = network
        self.stage = stage

    def forward(self, probe: Tensor, gallery: Tensor) -> Tensor:
        return self.network(probe, gallery, self.stage)[0].sigmoid()

    def rerank(self, probe: Floats, shortlist: Floats) -> Floats:
        device = self.network.nodes.linear.weight.device
        inputs = (torch.from_numpy(vectors)[None].to(device) for vectors in (probe, shortlist))
        return self(*inputs)[0].cpu().numpy()

    def for_export(self, label: Label, suffix: str = "") -> Graph:
        generator = torch.Generator().manual_seed(0)

        def example(batch: int, shown: int) -> tuple[Tensor, Tensor]:
            """Vectors at all distances from their probe, so that the scores are not all 0."""
            probes = torch.randn(batch, 1, self.network.width, generator=generator)
            noise = torch.randn(batch, shown, self.network.width, generator=generator)
            gallery = probes + noise * torch.linspace(0.2, 1.5, shown)[:, None]
            return F.normalize(probes[:, 0]), F.normalize(gallery, dim=2)

        batch = Dim("batch")
        return Graph(
            self,
            ModelInfo(task="reranker", method="sggnn", classes=(label,)),
            {"probe": {0: batch}, "gallery": {0: batch, 1: Dim("shortlist")}},
            ["scores"],
            [example(size, shown) for shown in (7, 1, SHORTLIST) for size in CHECKED_BATCHES],
            suffix,
        )

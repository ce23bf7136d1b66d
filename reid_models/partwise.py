"""Horizontal stripes of a feature map, and layers with separate weights for each part."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def stripes_of(maps: Tensor, count: int) -> list[Tensor]:
    """Cut (batch, channels, height, width) into stripes. Uneven ones share their edge rows."""
    height = maps.shape[2]
    return [maps[:, :, i * height // count : -(-(i + 1) * height // count)] for i in range(count)]


def average_stripes(maps: Tensor, count: int) -> Tensor:
    """(batch, channels, height, width) to (batch, stripes, channels)."""
    return torch.stack([stripe.mean(dim=(2, 3)) for stripe in stripes_of(maps, count)], dim=1)


def max_stripes(maps: Tensor, count: int) -> Tensor:
    """(batch, channels, height, width) to (batch, stripes, channels)."""
    rows = F.max_pool2d(maps, (1, maps.shape[3]))  # Its gradient is far cheaper than amax's.
    return torch.stack([stripe.amax(dim=(2, 3)) for stripe in stripes_of(rows, count)], dim=1)


class PartwiseLinear(nn.Module):
    """An unshared linear layer for each part. (batch, parts, channels) in and out."""

    def __init__(self, parts: int, inputs: int, outputs: int, deviation: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(deviation * torch.randn(parts, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(parts * outputs))

    def forward(self, parts: Tensor) -> Tensor:
        products = (parts.transpose(0, 1) @ self.weight).transpose(0, 1)
        return products + self.bias.view(len(self.weight), -1)


class PartwiseBlock(nn.Module):
    """An unshared 1×1 convolution, batch norm and ReLU for each part."""

    def __init__(self, parts: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = PartwiseLinear(parts, inputs, outputs, math.sqrt(2 / inputs))
        self.norm = nn.BatchNorm1d(parts * outputs)

    def forward(self, parts: Tensor) -> Tensor:
        return self.norm(self.linear(parts).flatten(1)).relu().unflatten(1, (parts.shape[1], -1))


def part_classifiers(parts: int, width: int, identities: int) -> PartwiseLinear:
    return PartwiseLinear(parts, width, identities, deviation=0.001)

"""F, the generators and the discriminator.

G and D use group norm. They see real and inferred features in separate passes, and batch norm
would hide from each the very difference in means that feature matching measures. D's one batch
norm, on the descriptor, takes both kinds together.
"""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from reid_models.backbone import Backbone
from reid_models.crops.crop import Pixels
from reid_models.methods.vami.settings import VAMISettings

LEAK = 0.2


def _convolution(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, per_image: bool = True
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - 1) // 2, bias=False),
        nn.GroupNorm(math.gcd(8, outputs), outputs) if per_image else nn.BatchNorm2d(outputs),
        nn.LeakyReLU(LEAK),
    )


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs))


def _heads(width: int, classes: Mapping[str, int]) -> nn.ModuleDict:
    return nn.ModuleDict(
        {name: nn.Linear(width, count) for name, count in classes.items() if count}
    )


class FeatureNet(nn.Module):
    """F: one image's map U, its single-view feature and its viewpoint feature."""

    def __init__(
        self, settings: VAMISettings, size: Pixels, classes: Mapping[str, int], pretrained: bool
    ) -> None:
        super().__init__()
        width = settings.width
        if settings.backbone:
            trunk = Backbone(settings.backbone, size, pretrained)
            self.to_map = nn.Sequential(trunk, _convolution(trunk.channels, width, 1, 1, False))
            self.map_size = trunk.map_size
        else:
            self.to_map = nn.Sequential(
                _convolution(3, width // 8, 5, 4, False),
                _convolution(width // 8, width // 4, 5, 2, False),
                _convolution(width // 4, width // 2, 3, 2, False),
                _convolution(width // 2, width, 3, 2, False),
            )
            self.map_size = (math.ceil(size[0] / 32), math.ceil(size[1] / 32))
        places = math.prod(math.ceil(side / 2) for side in self.map_size)
        self.to_feature = nn.Sequential(
            _convolution(width, 2 * width, 3, 2, False),
            nn.Flatten(),
            _dense(2 * width * places, 4 * width),
            nn.LeakyReLU(LEAK),
            _dense(4 * width, 4 * width),
        )
        self.to_view_feature = nn.Sequential(nn.LeakyReLU(LEAK), _dense(4 * width, width))
        self.viewpoint = nn.Linear(width, len(settings.views))
        self.heads = _heads(4 * width, classes)

    def view_feature(self, maps: Tensor) -> Tensor:
        return self.to_view_feature(self.to_feature(maps))


class Generator(nn.Module):
    """G_f or G_r: the maps of all views, joined, to one multi-view map of twice U's channels."""

    def __init__(self, settings: VAMISettings) -> None:
        super().__init__()
        width = 2 * settings.width
        self.entry = _convolution(len(settings.views) * settings.width, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                _convolution(width, width), nn.Dropout(settings.dropout), _convolution(width, width)
            )
            for _ in range(settings.residual_blocks)
        )

    def forward(self, views: Tensor) -> Tensor:
        maps = self.entry(views)
        for block in self.blocks:
            maps = maps + block(maps)
        return maps


class Discriminator(nn.Module):
    """D: its fourth layer, from a multi-view map and the input's U, is the vehicle's descriptor."""

    def __init__(
        self, settings: VAMISettings, map_size: Pixels, classes: Mapping[str, int]
    ) -> None:
        super().__init__()
        width = settings.width
        self.before = nn.Sequential(*(_convolution(2 * width, 2 * width) for _ in range(2)))
        self.after = nn.Sequential(
            _convolution(3 * width, 4 * width, 4, 2),
            nn.Conv2d(4 * width, settings.descriptor_width, (map_size[0] // 2, map_size[1] // 2)),
            nn.Flatten(),
        )
        # Uncentred, what all vehicles share swamps the descriptor, and the heads barely learn.
        self.norm = nn.BatchNorm1d(settings.descriptor_width, affine=False)
        self.is_real = nn.Linear(settings.descriptor_width, 1)
        self.heads = _heads(settings.descriptor_width, classes)

    def forward(self, maps: Tensor, *multi_views: Tensor) -> Tensor:
        """(multi-view maps given, batch, width): each of them described together with U."""
        raw = [self.after(torch.cat([self.before(view), maps], dim=1)) for view in multi_views]
        return self.norm(torch.cat(raw)).unflatten(0, (len(raw), -1))

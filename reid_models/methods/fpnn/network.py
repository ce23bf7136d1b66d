"""FPNN's layers. Its preprocessing is part of the network, so an exported file includes it."""

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from reid_models.crops.crop import Pixels
from reid_models.recipe import Section
from tracker.errors import InputError

# Whole-number weights of red, green and blue, so that every runtime finds the same histogram.
_LUMA_WEIGHTS = (2, 5, 1)
_LUMA_LEVELS = 255 * sum(_LUMA_WEIGHTS) + 1
# Linear sRGB to X and Z (rows 0 and 2) and Y, each over the D65 white's.
_TO_XYZ = ((0.43395, 0.37622, 0.18983), (0.21267, 0.71516, 0.07217), (0.01776, 0.10948, 0.87276))
# Roughly the deviations of L, a and b in pictures of people.
_LAB_SCALE = (29.0, 12.0, 12.0)


class FPNNSettings(Section):
    groups: PositiveInt = 16
    group_size: PositiveInt = 4
    """There are `groups` × `group_size` filter pairs."""
    part_filters: PositiveInt = 16
    hidden: PositiveInt = 128
    dropout: float = Field(default=0.5, ge=0, lt=1)


def equalised_lightness(images: Tensor) -> Tensor:
    """The share of each image that is no brighter than each pixel, from 0 to 100."""
    weights = images.new_tensor(_LUMA_WEIGHTS)[:, None]
    levels = (images.flatten(2) * weights).sum(dim=1).round().long().clamp(0, _LUMA_LEVELS - 1)
    empty = levels.new_zeros(levels.shape[0], _LUMA_LEVELS)
    no_brighter = empty.scatter_add(1, levels, torch.ones_like(levels)).cumsum(dim=1)
    return no_brighter.gather(1, levels).to(images.dtype) * (100 / levels.shape[1])


def equalised_lab(images: Tensor) -> Tensor:
    """RGB from 0 to 255 to CIELAB with an equalised L. (batch, 3, height, width) in and out."""
    rgb = images.flatten(2) / 255
    linear = torch.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = images.new_tensor(_TO_XYZ) @ linear
    x, y, z = torch.where(xyz > 0.008856, xyz ** (1 / 3), 7.787 * xyz + 16 / 116).unbind(dim=1)
    lab = [equalised_lightness(images), 500 * (x - y), 200 * (y - z)]
    return torch.stack(lab, dim=1).reshape(images.shape)


def match_patches(first: Tensor, second: Tensor) -> Tensor:
    """Within each stripe, every position times every other: (..., width) to (..., width, width)."""
    return first[..., :, None] * second[..., None, :]


def maxout(channels: Tensor, group_size: int) -> Tensor:
    """The largest of each run of `group_size` along the second axis."""
    return channels.unflatten(1, (-1, group_size)).amax(dim=2)


class FilterPairingNet(nn.Module):
    """Two batches of RGB images from 0 to 255, to the probability that each pair matches."""

    mean: Tensor
    """Of L, a and b over the training set."""

    def __init__(self, settings: FPNNSettings, size: Pixels) -> None:
        super().__init__()
        stripes, places = ((side - 4) // 3 for side in size)
        if stripes < 1 or places < 4:
            raise InputError("data.size: FPNN needs at least 7×16 pixels")
        self.group_size = settings.group_size
        self.register_buffer("mean", torch.zeros(3, 1, 1))
        self.banks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(3, settings.groups * settings.group_size, 5),
                nn.MaxPool2d(3),
                nn.ReLU(),  # The same as before the pooling, on a ninth of the values.
                nn.Dropout(settings.dropout),
            )
            for _ in range(2)
        )
        # Unshared, but equal at first: the product of unrelated filters says nothing of a match.
        self.banks[1].load_state_dict(self.banks[0].state_dict())
        self.parts = nn.Sequential(
            nn.Conv2d(settings.groups, settings.part_filters, 3), nn.MaxPool2d(2), nn.ReLU()
        )
        self._part_values = stripes * settings.part_filters * ((places - 2) // 2) ** 2
        self.decide = nn.Sequential(
            nn.Linear(self._part_values, settings.hidden), nn.ReLU(), nn.Linear(settings.hidden, 2)
        )

    def responses(self, images: Tensor, camera: int) -> Tensor:
        """One camera's first layer, (batch, filters, stripes, places)."""
        with torch.autocast(images.device.type, enabled=False):
            lab = (equalised_lab(images) - self.mean) / images.new_tensor(_LAB_SCALE)[:, None, None]
        return self.banks[camera](lab.contiguous(memory_format=torch.channels_last)).contiguous()

    def logits(self, first: Tensor, second: Tensor) -> Tensor:
        """From the two cameras' responses, (batch, 2): different, and same."""
        displacements = maxout(match_patches(first, second), self.group_size)
        by_stripe = displacements.transpose(1, 2).flatten(0, 1)
        return self.decide(self.parts(by_stripe).reshape(-1, self._part_values))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return self.logits(self.responses(first, 0), self.responses(second, 1)).softmax(dim=1)[:, 1]

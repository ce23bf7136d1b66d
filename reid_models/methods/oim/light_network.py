"""The light joint detector: a backbone, a thin pyramid, and one head at stride 8."""

import math
from typing import NamedTuple

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reid_models.backbone import Backbone, BackboneSettings
from reid_models.recipe import Section
from tracker.errors import InputError
from tracker.inference.metadata import LABELS

STRIDE = 8
SIZE_MULTIPLE = 32
STRIPES = 4
# The first outputs: few cells hold an object, and a box is about 40 pixels across.
FIRST_SCORE = 0.01
FIRST_DISTANCE = 20.0
# Next to a peak, a cell most likely repeats it, so it gets a row only if there is room to spare.
OFF_PEAK_PRIORITY = 0.1


class LightSettings(Section):
    backbone: BackboneSettings = BackboneSettings(name="mobilenetv4_conv_small.e2400_r224_in1k")
    channels: PositiveInt = 48
    width: PositiveInt = 128
    """Of the identity vector."""
    max_objects: PositiveInt = 150
    pixels: int = Field(default=210_000, ge=SIZE_MULTIPLE**2)
    """The tracker shrinks larger frames to this area."""
    enlarge: bool = False
    """Also scale smaller frames up to it."""


class Cells(NamedTuple):
    """What the head says of each cell, row by row."""

    logits: Tensor
    """(batch, cells, classes)"""
    boxes: Tensor
    """(batch, cells, 4), corners in pixels"""
    centres: Tensor
    """(cells, 2), x and y in pixels"""
    appearance: Tensor
    """(batch, channels, rows, columns)"""


def pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


def separable(channels: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels, channels, 5, padding=2, groups=channels, bias=False),
        pointwise(channels, channels),
        nn.ReLU(inplace=True),
    )


def scaled(maps: Tensor, factor: float) -> Tensor:
    """A constant factor, not a size, lets onnxruntime keep its fast memory layout."""
    return maps if factor == 1 else F.interpolate(maps, scale_factor=factor)


def mean_at(maps: Tensor, points: Tensor) -> Tensor:
    """Bilinear samples of (batch, channels, rows, columns) at (batch, N, groups, P, 2) as x and y
    in cells, averaged over P: (batch, N, groups, channels).

    `grid_sample` does the same, but takes a tenth of the whole network's time in onnxruntime.
    """
    batch, channels, rows, columns = maps.shape
    around = points[..., None, :].floor() + points.new_tensor([(0, 0), (0, 1), (1, 0), (1, 1)])
    across, down = (1 - (around - points[..., None, :]).abs()).flatten(3, 4).unbind(-1)
    x, y = around.flatten(3, 4).long().unbind(-1)
    picture = torch.arange(batch, device=maps.device)[:, None, None, None]
    cells = (picture * rows + y.clamp(0, rows - 1)) * columns + x.clamp(0, columns - 1)
    values = F.embedding(cells, maps.permute(0, 2, 3, 1).reshape(-1, channels))
    return ((across * down / points.shape[3])[..., None, :] @ values)[..., 0, :]


class LightNetwork(nn.Module):
    calibration: Tensor
    """(2, classes): the slope and shift that make each class's logit that of a probability."""

    def __init__(self, settings: LightSettings, pretrained: bool) -> None:
        super().__init__()
        self.max_objects = settings.max_objects
        self.backbone = Backbone(settings.backbone, (256, 256), pretrained, levels=3)
        widths, self._strides = self._measure(settings.backbone.name)
        channels = settings.channels
        # Coarse maps cost little, so that is where the pyramid is deep.
        self.laterals = nn.ModuleList(pointwise(width, channels) for width in widths)
        self.blends = nn.ModuleList(
            nn.Sequential(*(separable(channels) for _ in range(depth))) for depth in (1, 2, 2)
        )
        self.classifier = nn.Sequential(separable(channels), nn.Conv2d(channels, len(LABELS), 1))
        self.regressor = nn.Sequential(separable(channels), nn.Conv2d(channels, 4, 1))
        for head, first in (
            (self.classifier, math.log(FIRST_SCORE / (1 - FIRST_SCORE))),
            (self.regressor, math.log(FIRST_DISTANCE / STRIDE)),
        ):
            nn.init.normal_(head.get_parameter("1.weight"), std=0.01)
            nn.init.constant_(head.get_parameter("1.bias"), first)
        # Detection learns what all people share and identity what they do not, so identity
        # has its own branch from the backbone.
        self.appearance = nn.ModuleList(pointwise(width, channels) for width in widths[:2])
        self.projection = nn.Linear(STRIPES * channels, settings.width, bias=False)
        self.centring = nn.BatchNorm1d(settings.width, affine=False)
        self.register_buffer("calibration", torch.tensor([[1.0], [0.0]]).repeat(1, len(LABELS)))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The likeliest boxes (batch, N, 4), their scores (batch, N, classes) and vectors."""
        cells = self.cells(images)
        scores = (cells.logits * self.calibration[0] + self.calibration[1]).sigmoid()
        best = scores.amax(dim=2).unflatten(1, cells.appearance.shape[2:])[:, None]
        off_peak = best < F.max_pool2d(best, 3, stride=1, padding=1)
        priority = torch.where(off_peak, best * OFF_PEAK_PRIORITY, best).flatten(1)
        rows = priority.topk(torch.sym_min(self.max_objects, priority.shape[1])).indices[..., None]
        boxes = cells.boxes.gather(1, rows.expand(-1, -1, 4))
        vectors = self.embed(self.pool(cells.appearance, boxes).flatten(0, 1))
        scores = scores.gather(1, rows.expand(-1, -1, len(LABELS)))
        return boxes, scores, vectors.unflatten(0, boxes.shape[:2])

    def describe(self, images: Tensor, boxes: Tensor) -> Tensor:
        """The vectors of given boxes (N, 4) in one image."""
        return self.embed(self.pool(self.cells(images).appearance, boxes[None])[0])

    def cells(self, images: Tensor) -> Cells:
        """The sides of `images` must be multiples of `SIZE_MULTIPLE`."""
        maps, (fine, middle, coarse) = self.backbone.maps(images), self._strides
        pyramid = self.blends[2](self.laterals[2](maps[2]))
        pyramid = self.blends[1](self.laterals[1](maps[1]) + scaled(pyramid, coarse / middle))
        pyramid = self.laterals[0](maps[0]) + scaled(pyramid, middle / fine)
        pyramid = self.blends[0](scaled(pyramid, fine / STRIDE))
        appearance = scaled(self.appearance[0](maps[0]), fine / STRIDE)
        appearance = appearance + scaled(self.appearance[1](maps[1]), middle / STRIDE)

        rows, columns = (torch.arange(side, device=images.device) for side in pyramid.shape[2:])
        grid = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1).flatten(0, 1)
        centres = (grid + 0.5) * STRIDE
        logits = self.classifier(pyramid).flatten(2).transpose(1, 2).float()
        reach = self.regressor(pyramid).flatten(2).transpose(1, 2).float()
        reach = reach.clamp(max=6).exp() * STRIDE
        boxes = torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], dim=2)
        return Cells(logits, boxes, centres, appearance.relu())

    def pool(self, appearance: Tensor, boxes: Tensor) -> Tensor:
        """Each of the boxes (batch, N, 4) as its stripes from head to foot, (batch, N, features).

        A stripe is the mean of two points near the box's middle, where its owner is.
        """
        steps = [(x, (stripe + 0.5) / STRIPES) for stripe in range(STRIPES) for x in (1 / 3, 2 / 3)]
        corner, sides = boxes[..., None, :2], boxes[..., None, 2:] - boxes[..., None, :2]
        points = (corner + boxes.new_tensor(steps) * sides) / STRIDE - 0.5
        return mean_at(appearance, points.unflatten(2, (STRIPES, 2))).flatten(2)

    def embed(self, pooled: Tensor) -> Tensor:
        """(N, features) to unit vectors (N, width). In training, N must not be 1."""
        return F.normalize(self.centring(self.projection(pooled)))

    def _measure(self, name: str) -> tuple[list[int], list[float]]:
        """Each map's channels and stride, from two shapes of blank image."""
        found = []
        for height, width in ((64, 160), (192, 96)):
            try:
                with torch.no_grad():
                    maps = self.backbone.eval().maps(torch.zeros(1, 3, height, width))
            except (RuntimeError, AssertionError):
                maps = []
            found += [[(height / each.shape[2], width / each.shape[3]) for each in maps]]
        self.backbone.train()
        strides = [down for down, _ in found[0]]
        even = all(down == across and SIZE_MULTIPLE % down == 0 for down, across in found[0])
        if len(strides) != 3 or found[0] != found[1] or not even:
            raise InputError(
                f'backbone "{name}" does not give three evenly scaled maps for any shape of frame, '
                "as a detector needs; choose a padded convolutional network"
            )
        return [each.shape[1] for each in maps], strides

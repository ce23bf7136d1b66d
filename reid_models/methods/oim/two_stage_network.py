"""The paper's network: Faster R-CNN on a ResNet that is cut in two at conv4_3."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.roi_heads import RoIHeads
from torchvision.models.detection.rpn import RegionProposalNetwork
from torchvision.ops import RoIPool

from reid_models.backbone import create_features
from reid_models.method import Losses
from reid_models.recipe import Section
from reid_models.scenes.scene import UNUSABLE
from reid_models.scenes.tensors import Targets, by_class, inside
from tracker.errors import InputError
from tracker.inference.metadata import LABELS, Label

STRIDE = 16
SHARED_CONV4_BLOCKS = 3
ANCHOR_RATIOS = (0.5, 1.0, 2.0)
OFFSET_DEVIATIONS = (0.1, 0.1, 0.2, 0.2)
_RESNET_PARTS = ("conv1", "bn1", "act1", "maxpool", "layer1", "layer2", "layer3", "layer4")


class TwoStageSettings(Section):
    backbone: str = "resnet50.tv_in1k"
    """Any of timm's ResNet family."""
    pretrained: bool = True
    classes: Annotated[tuple[Label, ...], Field(min_length=1)] = ("person",)
    width: PositiveInt = 256
    """Of the identity vector."""
    proposal_channels: PositiveInt = 512
    anchor_sizes: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (128, 256, 512)
    training_proposals: PositiveInt = 2000
    test_proposals: PositiveInt = 300
    sampled_proposals: int = Field(default=128, ge=4)
    """For each training image; a quarter at most are foreground."""
    pooled_side: PositiveInt = 14


class Predictions(NamedTuple):
    """For each region: logits with the background's first, box offsets, and a unit vector."""

    logits: Tensor
    offsets: Tensor
    vectors: Tensor


class ProposalHead(nn.Module):
    def __init__(self, inputs: int, channels: int, anchors: int) -> None:
        super().__init__()
        self.hidden = nn.Conv2d(inputs, channels, 3, padding=1)
        self.scores = nn.Conv2d(channels, 2 * anchors, 1)
        self.offsets = nn.Conv2d(channels, 4 * anchors, 1)
        for layer in (self.hidden, self.scores, self.offsets):
            _start_small(layer, 0.01)

    def forward(self, maps: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """A two-way softmax is the sigmoid of its logits' difference, which torchvision takes."""
        hidden = self.hidden(maps[0]).relu()
        background, foreground = self.scores(hidden).float().chunk(2, dim=1)
        return [foreground - background], [self.offsets(hidden).float()]


class TwoStageNetwork(nn.Module):
    def __init__(self, settings: TwoStageSettings, pretrained: bool) -> None:
        super().__init__()
        self._labels = [LABELS.index(label) for label in settings.classes]
        resnet = create_features(settings.backbone, pretrained and settings.pretrained)
        if tuple(name for name, _ in resnet.named_children()) != _RESNET_PARTS:
            raise InputError(f'model.backbone: "{settings.backbone}" is not one of the ResNets')
        *early, conv4, conv5 = resnet.children()
        blocks = list(conv4.children())
        self.stem = nn.Sequential(*early[:4])
        self.trunk = nn.Sequential(*early[4:], *blocks[:SHARED_CONV4_BLOCKS])
        self.tail = nn.Sequential(*blocks[SHARED_CONV4_BLOCKS:], conv5)
        shared, final = resnet.feature_info.channels()[-2:]  # type: ignore[union-attr,operator]

        anchors = AnchorGenerator((settings.anchor_sizes,), (ANCHOR_RATIOS,))
        kept = {"training": settings.training_proposals, "testing": settings.test_proposals}
        self.proposer = RegionProposalNetwork(
            anchors,
            ProposalHead(shared, settings.proposal_channels, *anchors.num_anchors_per_location()),
            fg_iou_thresh=0.7,
            bg_iou_thresh=0.3,
            batch_size_per_image=256,
            positive_fraction=0.5,
            pre_nms_top_n={"training": 12_000, "testing": 6000},
            post_nms_top_n=kept,
            nms_thresh=0.7,
        )
        # Only its matching, sampling and box coding are used: its own pass has no identities.
        self._sampler = RoIHeads(
            *[None] * 3,
            fg_iou_thresh=0.5,
            bg_iou_thresh=0.5,
            batch_size_per_image=settings.sampled_proposals,
            positive_fraction=0.25,
            bbox_reg_weights=tuple(1 / deviation for deviation in OFFSET_DEVIATIONS),
            score_thresh=None,
            nms_thresh=None,
            detections_per_img=None,
        )
        self.pool = RoIPool((settings.pooled_side, settings.pooled_side), 1 / STRIDE)
        self.classifier = nn.Linear(final, 1 + len(settings.classes))
        self.regressor = nn.Linear(final, 4)
        self.projection = nn.Linear(final, settings.width)
        _start_small(self.classifier, 0.01)
        _start_small(self.regressor, 0.001)
        _start_small(self.projection, 0.01)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For a batch of one: boxes (1, N, 4), scores (1, N, classes) and vectors."""
        maps, proposals, _ = self._propose(image, [image.shape[2:]])
        logits, offsets, vectors = self._predict(maps, proposals)
        boxes = self._sampler.box_coder.decode_single(offsets, proposals[0])
        return boxes[None], logits.softmax(dim=1)[None, :, 1:], vectors[None]

    def describe(self, image: Tensor, boxes: Tensor) -> Tensor:
        """The vectors of given boxes (N, 4) in one image."""
        return self._predict(self.trunk(self.stem(image)), [boxes]).vectors

    def losses(
        self, images: Tensor, sizes: Tensor, targets: Sequence[Targets]
    ) -> tuple[Losses, Tensor, Tensor]:
        """The detection losses, then the sampled regions' vectors and their identities."""
        wanted = [self._own_classes(each) for each in targets]
        maps, proposals, first = self._propose(images, sizes.tolist(), wanted)
        regions, matches, labels, offsets = self._sampler.select_training_samples(proposals, wanted)
        found = self._predict(maps, regions)
        identities = torch.cat(
            [F.pad(each["identities"], (0, 1))[m] for each, m in zip(wanted, matches, strict=True)]
        )
        classes = torch.cat(labels)
        foreground = classes > 0
        doubted = torch.cat([*map(self._doubted, regions, targets)]) & ~foreground[:, None]
        misplaced = F.smooth_l1_loss(
            found.offsets[foreground].float(), torch.cat(offsets)[foreground], reduction="sum"
        )
        losses = {
            "proposal_class": first["loss_objectness"],
            "proposal_box": first["loss_rpn_box_reg"],
            "class": F.cross_entropy(found.logits.masked_fill(doubted, -torch.inf), classes),
            "box": misplaced / len(classes),
        }
        return losses, found.vectors, torch.where(foreground, identities, UNUSABLE)

    def _propose(
        self,
        images: Tensor,
        sizes: Sequence[Sequence[int]],
        targets: Sequence[dict[str, Tensor]] | None = None,
    ) -> tuple[Tensor, list[Tensor], Losses]:
        maps = self.trunk(self.stem(images))
        # torchvision spaces anchors by image size // map size: 15 pixels, for a side of 600.
        whole_cells = images.new_empty(0, 0, maps.shape[2] * STRIDE, maps.shape[3] * STRIDE)
        return maps, *self.proposer(ImageList(whole_cells, sizes), {"conv4": maps}, targets)

    def _predict(self, maps: Tensor, regions: list[Tensor]) -> Predictions:
        pooled = self.tail(self.pool(maps.float(), regions)).mean(dim=(2, 3))
        vectors = F.normalize(self.projection(pooled))
        return Predictions(self.classifier(pooled), self.regressor(pooled), vectors)

    def _own_classes(self, truth: Targets) -> dict[str, Tensor]:
        """The objects of this network's classes, which torchvision numbers from 1."""
        own = truth["labels"].new_tensor(self._labels)
        rows, columns = (truth["labels"][:, None] == own).nonzero(as_tuple=True)
        boxes, identities = truth["boxes"][rows], truth["identities"][rows]
        return {"boxes": boxes, "labels": columns + 1, "identities": identities}

    def _doubted(self, regions: Tensor, truth: Targets) -> Tensor:
        """(regions, 1 + classes): whether a region's centre is in a doubtful box of a class."""
        held = inside((regions[:, :2] + regions[:, 2:]) / 2, truth["doubtful_boxes"])
        doubted = by_class(held, truth["doubtful_labels"])
        return F.pad(doubted[:, self._labels], (1, 0))


def _start_small(layer: nn.Module, deviation: float) -> None:
    nn.init.normal_(layer.get_parameter("weight"), std=deviation)
    nn.init.zeros_(layer.get_parameter("bias"))

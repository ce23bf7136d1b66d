"""The light detector's detection loss, with task-aligned assignment (Feng et al., ICCV 2021).

An object is taught to the few cells that already find it best, so someone half hidden is found
from the half that shows. A score learns its box's IoU, which makes it a good order for suppression.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_iou, generalized_box_iou_loss

from reid_models.method import Losses
from reid_models.methods.oim.light_network import Cells
from reid_models.scenes.tensors import Targets, by_class, inside

CELLS_PER_OBJECT = 9
SCORE_POWER, IOU_POWER = 0.5, 4.0
CENTRE_SPREAD = 0.3
"""As a share of a box's sides. It decides while the network's own guesses are still random."""
BOX_WEIGHT = 3.0
DOUBTFUL_IOU = 0.5


class Assignment(NamedTuple):
    scores: Tensor
    """(cells, classes): what each should be."""
    boxes: Tensor
    """(cells, 4): of each cell's object; meaningless where its scores are all 0."""
    counted: Tensor
    """(cells, classes): False where a doubtful box leaves the answer open."""


@torch.no_grad()
def assign(logits: Tensor, guesses: Tensor, centres: Tensor, truth: Targets) -> Assignment:
    """For one picture, from its cells' logits (cells, classes), boxes and centres."""
    boxes, labels = truth["boxes"], truth["labels"]
    scores, owners = torch.zeros_like(logits), guesses
    holds = inside(centres, boxes)
    if len(boxes):
        offsets = (centres - (boxes[:, None, :2] + boxes[:, None, 2:]) / 2) / (
            boxes[:, None, 2:] - boxes[:, None, :2]
        )
        distance = offsets.square().sum(dim=2)
        # A box narrower than a cell may hold no centre.
        holds.scatter_(1, distance.argmin(dim=1, keepdim=True), True)
        overlap = box_iou(boxes, guesses).clamp(min=1e-6)
        fit = SCORE_POWER * F.logsigmoid(logits).T[labels] + IOU_POWER * overlap.log()
        ranked = (fit - distance / (2 * CENTRE_SPREAD**2)).masked_fill(~holds, -torch.inf)
        best = ranked.topk(min(CELLS_PER_OBJECT, len(centres))).indices
        chosen = torch.zeros_like(holds).scatter_(1, best, True) & holds
        owner = (overlap * chosen).argmax(dim=0)  # a cell that two objects chose
        chosen &= owner == torch.arange(len(boxes), device=boxes.device)[:, None]
        # An object's best cell gets its best IoU, and the rest less, by how well they fit.
        top_fit = fit.masked_fill(~chosen, -torch.inf).amax(dim=1, keepdim=True)
        quality = (fit - top_fit).clamp(max=0).exp() * chosen
        quality *= (overlap * chosen).amax(dim=1, keepdim=True)
        scores.scatter_(1, labels[owner, None], quality.sum(dim=0)[:, None])
        owners = boxes[owner]

    # Inside a sure box, doubt excuses only a guess at the doubtful box itself, never a duplicate.
    doubts, kinds = truth["doubtful_boxes"], truth["doubtful_labels"]
    excused = by_class(inside(centres, doubts), kinds) & ~by_class(holds, labels)
    excused |= by_class(box_iou(doubts, guesses) > DOUBTFUL_IOU, kinds)
    return Assignment(scores, owners, ~excused | (scores > 0))


def detection_losses(cells: Cells, targets: Sequence[Targets]) -> Losses:
    assigned = [
        assign(logits, boxes, cells.centres, truth)
        for logits, boxes, truth in zip(cells.logits, cells.boxes, targets, strict=True)
    ]
    scores, boxes, counted = map(torch.stack, zip(*assigned, strict=True))
    weights = scores.sum(dim=2)
    total, found = weights.sum().clamp(min=len(targets)), weights > 0
    wrong = F.binary_cross_entropy_with_logits(cells.logits, scores, reduction="none")
    misplaced = generalized_box_iou_loss(cells.boxes[found], boxes[found])
    return {
        "class": (wrong * counted).sum() / total,
        "box": BOX_WEIGHT * (misplaced * weights[found]).sum() / total,
    }

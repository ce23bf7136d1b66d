"""DETR: too slow to track with on a CPU, and accurate enough to label training images."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torchvision.ops import batched_nms, box_convert

from reid_models.crops.training_set import as_input
from reid_models.scenes.images import resized
from reid_models.scenes.label_file import LabelledBox
from tracker.boxes import Image
from tracker.errors import InputError
from tracker.inference.detector import canvas_size
from tracker.inference.metadata import LABEL_OF, LABELS, ModelInfo

DETR_INFO = ModelInfo(task="detector", method="detr", classes=LABELS, layout="detr", pixels=440_000)
LOWEST_SCORE = 0.1
# DETR needs no suppression, except where two queries share one object between them.
DUPLICATE_IOU = 0.8
_NEVER = -1e3  # a logit that half precision can hold


class Detr(nn.Module):
    """A Hugging Face DETR, from a hub name or a folder. It takes frames that hold no padding:
    padded without a mask, DETR loses a third of its accuracy."""

    others: Tensor

    def __init__(self, name: str) -> None:
        from transformers import DetrForObjectDetection  # takes seconds; few commands need it
        from transformers.utils import logging as hub_logging

        super().__init__()
        hub_logging.set_verbosity_error()  # its report lists unused counters; we check the rest
        hub_logging.disable_progress_bar()
        try:
            loaded: Any = DetrForObjectDetection.from_pretrained(
                name, use_safetensors=True, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"{name}: cannot load a DETR model from it: {error}") from None
        self.network, loading = loaded
        if loading["missing_keys"]:
            raise InputError(f"{name}: not a DETR detector; lacks {min(loading['missing_keys'])}")
        names = self.network.config.id2label or {}
        # The last column, which has no name, means "no object".
        columns = [LABEL_OF.get(name.lower()) for _, name in sorted(names.items())] + [None]
        if not any(columns):
            raise InputError(f"{name}: none of its classes is a person or a vehicle")
        members = [[column == label for column in columns] for label in (*LABELS, None)]
        self.register_buffer("others", torch.where(torch.tensor(members), 0.0, _NEVER))
        self.eval()

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (batch, queries, 3) for person, vehicle and neither, and boxes
        (batch, queries, 4) as centre and size, from 0 to 1."""
        found = self.network(pixel_values=images)
        # Half car and half truck is certainly a vehicle, so a class's probabilities add up.
        return (found.logits[:, :, None] + self.others).logsumexp(-1), found.pred_boxes


class _InBfloat16(nn.Module):
    """A ResNet with its norms folded into its convolutions, and float32 outside. The layers after
    it stay in float32, as bfloat16 would round a box to one part in 256 of the frame."""

    def __init__(self, resnet: nn.Module) -> None:
        super().__init__()
        for parent in resnet.modules():
            for (_, convolution), (name, norm) in pairwise(list(parent.named_children())):
                if isinstance(convolution, nn.Conv2d) and "FrozenBatchNorm" in type(norm).__name__:
                    zero = torch.zeros(1, convolution.out_channels, 1, 1)
                    shift, scale = norm(zero), norm(zero + 1) - norm(zero)
                    convolution.weight = nn.Parameter(convolution.weight * scale.transpose(0, 1))
                    convolution.bias = nn.Parameter(shift.flatten())
                    parent.set_submodule(name, nn.Identity())
        self.resnet = resnet.to(torch.bfloat16)

    def forward(self, images: Tensor) -> list[Tensor]:
        """Only the last map, which is all that DETR's detector reads."""
        maps = self.resnet(images.bfloat16())
        return [getattr(maps, "feature_maps", maps)[-1].float()]


class Teacher:
    """Labels one image at a time, at its own shape. It takes over the model that it is given."""

    def __init__(
        self,
        detr: Detr,
        pixels: int | None = None,
        device: torch.device | str = "cpu",
        bfloat16: bool = False,
    ) -> None:
        if bfloat16:
            backbone = detr.network.model.backbone
            backbone.model = _InBfloat16(backbone.model)
        self._detr = detr.to(device).to(memory_format=torch.channels_last)
        self._info = DETR_INFO.model_copy(update={"pixels": pixels or DETR_INFO.pixels})
        self._device = device

    @torch.inference_mode()
    def __call__(self, image: Image) -> list[LabelledBox]:
        """The people and vehicles in a BGR image, doubtful ones included, best first."""
        height, width = image.shape[:2]
        size = canvas_size((width, height), self._info)
        logits, centres = self._detr(as_input([resized(image, size)]).to(self._device))
        scores, labels = logits[0].softmax(-1)[:, :-1].cpu().max(-1)
        boxes = box_convert(centres[0].cpu(), "cxcywh", "xyxy").clamp(0, 1)
        boxes = boxes * torch.tensor([width, height, width, height])
        return [
            LabelledBox.rounded(boxes[index].tolist(), LABELS[labels[index]], scores[index].item())
            for index in batched_nms(boxes, scores, labels, DUPLICATE_IOU)
            if scores[index] >= LOWEST_SCORE
        ]

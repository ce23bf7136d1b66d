"""DETR: too slow to track with on a CPU, and accurate enough to label training images."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import batched_nms, box_convert

from reid_models.scenes.class_names import KNOWN_NAMES
from reid_models.scenes.label_file import LabelledBox
from tracker.errors import InputError
from tracker.inference.metadata import IMAGENET_MEAN, IMAGENET_STD, LABELS, Label

DEFAULT_TEACHER = "facebook/detr-resnet-50"
TEACHER_PIXELS = 440_000
LOWEST_SCORE = 0.1
# DETR needs no suppression, except where two queries share one object between them.
DUPLICATE_IOU = 0.8


class Detr(nn.Module):
    """A Hugging Face DETR, from a hub name or a folder. It takes frames that hold no padding:
    padded without a mask, DETR loses a third of its accuracy."""

    def __init__(self, name: str = DEFAULT_TEACHER) -> None:
        from transformers import DetrForObjectDetection  # takes seconds; few commands need it

        super().__init__()
        try:
            self.network, loading = DetrForObjectDetection.from_pretrained(
                name, use_safetensors=True, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"{name}: cannot load a DETR model from it: {error}") from None
        if loading["missing_keys"]:
            raise InputError(f"{name}: not a DETR detector; lacks {min(loading['missing_keys'])}")
        names = self.network.config.id2label or {}
        self.classes: tuple[Label | None, ...] = (
            *(KNOWN_NAMES.get(name.lower()) for _, name in sorted(names.items())),
            None,  # the last column means "no object"
        )
        self.eval()

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (batch, queries, classes); boxes (batch, queries, 4) as centre and size, 0-1."""
        found = self.network(pixel_values=images)
        return found.logits, found.pred_boxes


class Teacher:
    """Labels one image at a time, at its own shape."""

    def __init__(self, detr: Detr, pixels: int = TEACHER_PIXELS, device: str = "cpu") -> None:
        self._detr = detr.to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._pixels = pixels
        self._device = device
        self._membership = torch.tensor(
            [[float(column == label) for label in LABELS] for column in detr.classes]
        )

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> list[LabelledBox]:
        """The people and vehicles in a BGR image, doubtful ones included, best first."""
        height, width = image.shape[:2]
        scale = (self._pixels / (height * width)) ** 0.5
        size = max(32, round(width * scale)), max(32, round(height * scale))
        resized = cv2.resize(
            image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        )
        pixels = torch.from_numpy((resized[..., ::-1] - IMAGENET_MEAN) / IMAGENET_STD).float()
        logits, centres = self._detr(pixels[None].permute(0, 3, 1, 2).to(self._device))

        # Half car and half truck is certainly a vehicle, so a class's probabilities add up.
        scores, labels = (logits[0].softmax(-1).cpu() @ self._membership).max(-1)
        boxes = box_convert(centres[0].cpu(), "cxcywh", "xyxy").clamp(0, 1)
        boxes = boxes * torch.tensor([width, height, width, height])
        return [
            LabelledBox.rounded(boxes[index].tolist(), LABELS[labels[index]], scores[index].item())
            for index in batched_nms(boxes, scores, labels, DUPLICATE_IOU)
            if scores[index] >= LOWEST_SCORE
        ]

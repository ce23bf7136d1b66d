"""The two-stage detector's training batches: whole frames, resized and mirrored as in the paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field, PositiveInt

from reid_models.method import Batch
from reid_models.recipe import Section
from reid_models.scenes.images import resized
from reid_models.scenes.scene import Objects, Scene
from reid_models.scenes.tensors import as_batch
from tracker.boxes import Image, Size, clip, size_of


class FrameSettings(Section):
    batch_size: PositiveInt = 2
    short_side: int = Field(default=600, ge=32)
    long_side: int = Field(default=1000, ge=32)
    """A wide frame is scaled to this instead."""

    def fitted(self, frame: Size) -> Size:
        scale = min(self.short_side / min(frame), self.long_side / max(frame))
        return max(1, round(frame[0] * scale)), max(1, round(frame[1] * scale))


@dataclass(frozen=True, slots=True)
class WholeFrames:
    """One epoch, with `scenes` already shuffled."""

    scenes: Sequence[Scene]
    settings: FrameSettings

    def __len__(self) -> int:
        return len(self.scenes) // self.settings.batch_size

    def load(self, index: int, rng: np.random.Generator) -> Batch:
        count = self.settings.batch_size
        chosen = self.scenes[index * count : (index + 1) * count]
        return as_batch([self._sample(scene, rng) for scene in chosen])

    def _sample(self, scene: Scene, rng: np.random.Generator) -> tuple[Image, Objects]:
        image = scene.read()
        size = self.settings.fitted(size_of(image))
        objects = scene.objects.moved(np.divide(size, size_of(image)))
        image = resized(image, size)
        if rng.random() < 0.5:
            image, objects = image[:, ::-1], objects.moved((-1, 1), (size[0], 0))
        boxes = clip(objects.boxes, size)
        return image, Objects.of(boxes, objects.labels, objects.identities, objects.doubtful)

"""What the two joint detectors share: their data, their one stage, scoring and export."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from reid_models.crops.training_set import as_input
from reid_models.method import Batch, Epoch, Losses, Method, Sizes, Stage, Update
from reid_models.methods.oim.light_network import LightNetwork
from reid_models.methods.oim.loss import OIMLoss, OIMSettings
from reid_models.methods.oim.two_stage_network import TwoStageNetwork
from reid_models.protocol import Protocol, Scores
from reid_models.recipe import Recipe
from reid_models.scenes import evaluation
from reid_models.scenes.images import resized
from reid_models.scenes.layouts import TrainingScenes, read_training
from tracker.boxes import Floats, Image, Size, rescale, size_of
from tracker.inference.detector import Detections, suppress
from tracker.inference.metadata import LABELS, ModelInfo


class JointRecipe(Recipe):
    oim: OIMSettings = OIMSettings()


RecipeT = TypeVar("RecipeT", bound=JointRecipe)


class JointDetector(Method[RecipeT, TrainingScenes]):
    stage_names = ("joint",)
    data_bound = ("oim.",)
    network: LightNetwork | TwoStageNetwork
    oim: OIMLoss
    info: ModelInfo

    @classmethod
    def read_data(cls, recipe: RecipeT, folders: Sequence[Path]) -> tuple[TrainingScenes, Sizes]:
        data = read_training(folders)
        cls.check_data(recipe, data)
        return data, {"identities": data.identities, "scenes": len(data.scenes)}

    def stages(self, data: TrainingScenes) -> Sequence[Stage]:
        update = Update([self.network], self.losses)
        return [
            Stage(
                "joint",
                [update],
                lambda number, rng: self.epoch(data, number, rng),
                after_step=self.oim.remember,
            )
        ]

    @classmethod
    @abstractmethod
    def check_data(cls, recipe: RecipeT, data: TrainingScenes) -> None:
        """Refuse data that does not suit the recipe, before anything is written."""

    @abstractmethod
    def epoch(self, data: TrainingScenes, number: int, rng: np.random.Generator) -> Epoch: ...

    @abstractmethod
    def losses(self, batch: Batch) -> Losses: ...

    @abstractmethod
    def input_size(self, frame: Size) -> Size:
        """What a frame is resized to, outside training."""

    def evaluate(self, folder: Path, protocol: Protocol) -> Scores:
        return evaluation.evaluate_searcher(self, folder, protocol)

    def detect(self, image: Image) -> Detections:
        pixels, size = self._prepared(image)
        boxes, scores, vectors = (output[0].cpu() for output in self.network(pixels))
        rows, columns = (scores >= evaluation.LOWEST_SCORE).nonzero(as_tuple=True)
        found = Detections(
            rescale(boxes[rows].numpy(), size, size_of(image)),
            scores[rows, columns].numpy(),
            np.array([LABELS.index(label) for label in self.info.classes])[columns.numpy()],
            vectors[rows].numpy(),
        )
        return suppress(found.within(image), evaluation.SUPPRESSION_IOU)

    def describe(self, image: Image, box: Floats) -> Floats:
        pixels, size = self._prepared(image)
        boxes = pixels.new_tensor(rescale(box[None], size_of(image), size))
        return self.network.describe(pixels, boxes)[0].cpu().numpy()

    def _prepared(self, image: Image) -> tuple[torch.Tensor, Size]:
        size = self.input_size(size_of(image))
        return as_input([resized(image, size)]).to(self.device), size

"""OIM on a one-stage detector that runs in real time on a CPU."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from reid_models.method import Batch, Epoch, Graph, Losses, Sizes
from reid_models.methods.oim.calibration import platt_scaling
from reid_models.methods.oim.graph import detector_graph
from reid_models.methods.oim.joint import JointDetector, JointRecipe
from reid_models.methods.oim.light_loss import detection_losses
from reid_models.methods.oim.light_network import SIZE_MULTIPLE, LightNetwork, LightSettings
from reid_models.methods.oim.loss import OIMLoss
from reid_models.scenes.detection_metric import verdicts
from reid_models.scenes.layouts import TrainingScenes
from reid_models.scenes.mosaic import Mosaics, MosaicSettings, held_back, scene_chances
from reid_models.scenes.scene import UNUSABLE
from tracker.boxes import Size
from tracker.inference.detector import canvas_size
from tracker.inference.metadata import LABELS, ModelInfo

BOX_JITTER = 0.05
"""Vectors are learned on true boxes, moved by this share of their sides as found ones would be."""


class LightRecipe(JointRecipe):
    model: LightSettings = LightSettings()
    data: MosaicSettings = MosaicSettings()


class LightOIM(JointDetector[LightRecipe]):
    recipe_type = LightRecipe
    finish_bound = ("network.calibration",)
    network: LightNetwork

    def __init__(self, recipe: LightRecipe, sizes: Sizes, pretrained: bool) -> None:
        super().__init__(recipe, sizes, pretrained)
        self.network = LightNetwork(recipe.model, pretrained)
        self.oim = OIMLoss(sizes["identities"], recipe.model.width, recipe.oim)
        self.info = ModelInfo(
            task="detector",
            method=recipe.method,
            classes=LABELS,
            layout="boxes",
            pixels=recipe.model.pixels,
            enlarge=recipe.model.enlarge,
            size_multiple=SIZE_MULTIPLE,
        )

    @classmethod
    def check_data(cls, recipe: LightRecipe, data: TrainingScenes) -> None:
        scene_chances(data, recipe.data)

    def epoch(self, data: TrainingScenes, number: int, rng: np.random.Generator) -> Epoch:
        mosaics = Mosaics(data, self.recipe.data, number)
        return Epoch(len(mosaics), mosaics.load)

    def losses(self, batch: Batch) -> Losses:
        targets = batch["targets"]
        cells = self.network.cells(batch["images"])
        boxes, identities = (
            nn.utils.rnn.pad_sequence([each[key] for each in targets], True, UNUSABLE)
            for key in ("boxes", "identities")
        )
        usable = identities != UNUSABLE
        if usable.sum() > 1:
            sides = (boxes[..., 2:] - boxes[..., :2]).repeat(1, 1, 2)
            boxes = boxes + torch.randn_like(boxes) * sides * BOX_JITTER
            vectors = self.network.embed(self.network.pool(cells.appearance, boxes)[usable])
        else:  # too few to normalise; the loss is still called, as other processes wait for it
            usable[:] = False
            vectors = boxes.new_zeros(0, self.recipe.model.width)
        return {**detection_losses(cells, targets), "oim": self.oim(vectors, identities[usable])}

    def finish(self, data: TrainingScenes) -> None:
        scenes = data.scenes
        chosen = [scenes[number] for number in held_back(data, self.recipe.data)]
        found = [self.detect(scene.read()) for scene in chosen]
        for label in range(len(LABELS)):
            judged = verdicts(found, [scene.objects for scene in chosen], label)
            self.network.calibration[:, label] = torch.tensor(platt_scaling(judged))

    def input_size(self, frame: Size) -> Size:
        return canvas_size(frame, self.info)

    def graphs(self) -> Sequence[Graph]:
        shapes = [(5, 192, 256), (1, 288, 352), (1, 320, 96), (1, 32, 64)]
        return [detector_graph(self.network, self.info, shapes)]

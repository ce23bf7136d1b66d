"""OIM as published: person search with a two-stage detector."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import nn

from reid_models.method import Batch, Epoch, Graph, Losses, Sizes
from reid_models.methods.oim.graph import detector_graph
from reid_models.methods.oim.joint import JointDetector, JointRecipe
from reid_models.methods.oim.loss import OIMLoss
from reid_models.methods.oim.two_stage_network import STRIDE, TwoStageNetwork, TwoStageSettings
from reid_models.scenes.layouts import TrainingScenes
from reid_models.scenes.whole_frames import FrameSettings, WholeFrames
from tracker.boxes import Size
from tracker.errors import InputError
from tracker.inference.metadata import LABELS, ModelInfo

_WIDESCREEN = (1920, 1080)


class TwoStageRecipe(JointRecipe):
    model: TwoStageSettings = TwoStageSettings()
    data: FrameSettings = FrameSettings()


class TwoStageOIM(JointDetector[TwoStageRecipe]):
    recipe_type = TwoStageRecipe
    network: TwoStageNetwork

    def __init__(self, recipe: TwoStageRecipe, sizes: Sizes, pretrained: bool) -> None:
        super().__init__(recipe, sizes, pretrained)
        self.network = TwoStageNetwork(recipe.model, pretrained)
        self.oim = OIMLoss(sizes["identities"], recipe.model.width, recipe.oim)
        self.info = ModelInfo(
            task="detector",
            method=recipe.method,
            classes=recipe.model.classes,
            layout="boxes",
            pixels=int(np.prod(self.input_size(_WIDESCREEN))),
            size_multiple=STRIDE,
        )

    def backbone_modules(self) -> Sequence[nn.Module]:
        return [self.network.trunk, self.network.tail]

    def always_frozen(self) -> Sequence[nn.Module]:
        """Two frames a batch are too few for batch statistics."""
        norms = [each for each in self.network.modules() if isinstance(each, nn.BatchNorm2d)]
        return [self.network.stem, *norms]

    @classmethod
    def check_data(cls, recipe: TwoStageRecipe, data: TrainingScenes) -> None:
        if data.cutouts:
            raise InputError("--data: only oim_light pastes cut-outs; leave their folder out")
        found = {LABELS[label] for scene in data.scenes for label in scene.objects.sure.labels}
        if missing := set(recipe.model.classes) - found:
            raise InputError(f"model.classes: --data has no box of a {min(missing)}")

    def epoch(self, data: TrainingScenes, number: int, rng: np.random.Generator) -> Epoch:
        scenes = data.scenes
        frames = WholeFrames([scenes[i] for i in rng.permutation(len(scenes))], self.recipe.data)
        return Epoch(len(frames), frames.load)

    def losses(self, batch: Batch) -> Losses:
        losses, vectors, identities = self.network.losses(
            batch["images"], batch["sizes"], batch["targets"]
        )
        return {**losses, "oim": self.oim(vectors, identities)}

    def input_size(self, frame: Size) -> Size:
        return self.recipe.data.fitted(frame)

    def graphs(self) -> Sequence[Graph]:
        graph = detector_graph(self.network, self.info, [(1, 192, 256), (1, 288, 160)])
        # torchvision's proposal network is written for the tracing exporter.
        free = {"images": {2: "height", 3: "width"}} | {name: {1: "rows"} for name in graph.outputs}
        options = {"dynamo": False, "dynamic_shapes": None, "dynamic_axes": free}
        return [replace(graph, export_options=options)]

"""FPNN's training stages, scoring and export."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.export import Dim
from torch.nn import functional as F

from reid_models.crops.comparing import by_pairs, in_batches
from reid_models.crops.crop import Crop, Indices
from reid_models.crops.embedder import example_pictures
from reid_models.crops.evaluation import evaluate_crops
from reid_models.crops.training_set import as_planes, read_training_set
from reid_models.method import CHECKED_BATCHES, Batch, Graph, Losses, Method, Sizes, Stage, Update
from reid_models.methods.fpnn.network import FilterPairingNet, FPNNSettings, equalised_lab
from reid_models.methods.fpnn.pairs import Pairs, PairSettings, updated_scores
from reid_models.protocol import Protocol, Scores
from reid_models.recipe import Recipe
from tracker.boxes import Floats
from tracker.inference.metadata import ModelInfo


class FPNNRecipe(Recipe):
    model: FPNNSettings = FPNNSettings()
    data: PairSettings = PairSettings()


class FPNN(Method[FPNNRecipe, Pairs]):
    recipe_type = FPNNRecipe
    stage_names = ("balancing", "bootstrapping")
    data_bound = ("negative_scores", "selected")

    negative_scores: Tensor
    selected: Tensor
    """Which negatives of the pool this epoch trains on."""

    def __init__(self, recipe: FPNNRecipe, sizes: Sizes, pretrained: bool) -> None:
        super().__init__(recipe, sizes, pretrained)
        self.network = FilterPairingNet(recipe.model, recipe.data.size)
        self.register_buffer("negative_scores", torch.zeros(recipe.data.negative_pool))
        self.register_buffer("selected", torch.zeros(recipe.data.negative_pool, dtype=torch.bool))

    @classmethod
    def read_data(cls, recipe: FPNNRecipe, folders: Sequence[Path]) -> tuple[Pairs, Sizes]:
        data = read_training_set(folders, recipe.data.augment.backdrops)
        return Pairs(data, recipe.data, recipe.seed), data.sizes()

    def losses(self, batch: Batch) -> Losses:
        net = self.network
        logits = net.logits(net.responses(batch["first"], 0), net.responses(batch["second"], 1))
        return {"pairs": F.cross_entropy(logits, batch["same"])}

    def stages(self, data: Pairs) -> Sequence[Stage]:
        def find_mean() -> None:
            means = self._apply_to(
                data.crops, lambda images: equalised_lab(images).mean(dim=(2, 3))
            )
            self.network.mean.copy_(means.mean(dim=0)[:, None, None])

        updates = [Update([self.network], self.losses)]
        return [
            Stage("balancing", updates, data.balanced_epoch, begin=find_mean),
            Stage(
                "bootstrapping",
                updates,
                lambda number, rng: data.epoch(data.pool[self.selected.cpu().numpy()], rng),
                begin_epoch=partial(self._select_hard_negatives, data),
            ),
        ]

    def evaluate(self, folder: Path, protocol: Protocol) -> Scores:
        return evaluate_crops(folder, protocol, lambda crops: by_pairs(crops, self._scorer(crops)))

    def graphs(self) -> Sequence[Graph]:
        size = self.recipe.data.size
        info = ModelInfo(
            task="verifier",
            method="fpnn",
            classes=("person",),
            input_size=size,
            mean=(0, 0, 0),
            std=(1, 1, 1),
        )
        rng, batch = np.random.default_rng(0), Dim("batch")
        examples = []
        for count in CHECKED_BATCHES:
            first = as_planes(example_pictures(count, size, rng))
            examples.append((first, first.roll(1, dims=3)))
        inputs = {"first": {0: batch}, "second": {0: batch}}
        return [Graph(self.network, info, inputs, ["scores"], examples)]

    def _select_hard_negatives(self, data: Pairs, epoch: int) -> None:
        """Score the whole pool once; after that, only what was trained on is predicted again."""
        asked = data.pool[self.selected.cpu().numpy()] if epoch else data.pool
        matches = torch.from_numpy(in_batches(asked, self._scorer(data.crops))).to(self.device)  # type: ignore[arg-type]
        scores = (
            updated_scores(self.negative_scores, self.selected, matches) if epoch else 1 - matches
        )
        self.negative_scores.copy_(scores)
        wanted = round(data.positives_per_epoch() * self.recipe.data.negatives_per_positive)
        # Taking more than half of the pool would hardly be a selection.
        hardest = scores.argsort(stable=True)[: min(wanted, len(scores) // 2)]
        self.selected.zero_()[hardest] = True

    def _apply_to(self, crops: Sequence[Crop], network: Callable[[Tensor], Tensor]) -> Tensor:
        def work(batch: Sequence[Crop]) -> Floats:
            images = as_planes([crop.resized(self.recipe.data.size) for crop in batch])
            return network(images.to(self.device)).cpu().numpy()

        return torch.from_numpy(in_batches(crops, work))

    def _scorer(self, crops: Sequence[Crop]) -> Callable[[Indices], Floats]:
        """The match probability of (N, 2) pairs of these crops, from cached first layers."""
        banks = [self._apply_to(crops, partial(self.network.responses, camera=c)) for c in (0, 1)]

        def score(pairs: Indices) -> Floats:
            sides = (bank[side].to(self.device) for bank, side in zip(banks, pairs.T, strict=True))
            return self.network.logits(*sides).softmax(dim=1)[:, 1].cpu().numpy()

        return score

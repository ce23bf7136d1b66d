"""OIM against a softmax classifier: one head on a frozen ImageNet trunk, scored on Market-1501.

python -m benchmarks.methods.oim_softmax --data data/Market-1501-v15.09.15

Each loss gets its own best rate and scale, chosen on training identities that are held out for it.
The chosen settings are then trained with three seeds and scored on the test identities.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reid_models.backbone import Backbone, BackboneSettings
from reid_models.checkpoint import load_method
from reid_models.crops import samplers
from reid_models.crops.comparing import in_batches
from reid_models.crops.crop import Crop, column
from reid_models.crops.layouts import read_crop_set
from reid_models.crops.training_set import as_input
from reid_models.method import Batch, Epoch, Graph, Losses, Method, Sizes, Stage, Update
from reid_models.methods import METHODS
from reid_models.methods.oim.loss import OIMLoss, OIMSettings
from reid_models.metrics import correct_ranks, retrieval_scores
from reid_models.protocol import Protocol, Scores
from reid_models.recipe import OptimiserSettings, Recipe, Schedule
from reid_models.scenes.scene import UNLABELLED
from reid_models.training.loop import train
from tracker.errors import run_command

TRUNK = BackboneSettings(name="mobilenetv4_conv_small.e2400_r224_in1k")
SIZE, STRIPES, HIDDEN, WIDTH, BATCH = (192, 64), 6, 512, 128, 64
VALIDATION_IDENTITIES, FEW_IDENTITIES = 150, 150
RATES, TEMPERATURES, SEEDS = (1e-3, 3e-3, 1e-2), (0.1, 0.05), (0, 1, 2)


@dataclass(frozen=True, slots=True)
class Features:
    values: Tensor
    identities: np.ndarray
    cameras: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Features":
        return Features(self.values[chosen], self.identities[chosen], self.cameras[chosen])


@cache
def trunk() -> Backbone:
    return Backbone(TRUNK, SIZE, pretrained=True, levels=3).eval()


@torch.no_grad()
def features_of(crops: Sequence[Crop]) -> Features:
    """Stripes of the maps at strides 8 and 16. The last map has lost most of the colour."""

    def work(batch: Sequence[Crop]) -> np.ndarray:
        maps = trunk().maps(as_input([crop.resized(SIZE) for crop in batch]))[:2]
        stripes = [F.adaptive_avg_pool2d(each, (STRIPES, 1)).flatten(1) for each in maps]
        return torch.cat(stripes, dim=1).numpy()

    values = torch.from_numpy(in_batches(crops, work))
    return Features(values, column(crops, "identity"), column(crops, "camera"))


class HeadRecipe(Recipe):
    loss: Literal["oim", "softmax"]
    oim: OIMSettings


class Head(Method[HeadRecipe, Features]):
    recipe_type = HeadRecipe
    stage_names = ("head",)
    examples: ClassVar[Features]

    def __init__(self, recipe: HeadRecipe, sizes: Sizes, pretrained: bool) -> None:
        super().__init__(recipe, sizes, pretrained)
        self.layers = nn.Sequential(
            *(nn.BatchNorm1d(sizes["inputs"]), nn.Dropout(0.2), nn.Linear(sizes["inputs"], HIDDEN)),
            *(nn.BatchNorm1d(HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, WIDTH), nn.BatchNorm1d(WIDTH)),
        )
        self.classifier = nn.Linear(WIDTH, sizes["identities"])
        self.oim = OIMLoss(sizes["identities"], WIDTH, recipe.oim)

    @classmethod
    def read_data(cls, recipe: HeadRecipe, folders: Sequence[Path]) -> tuple[Features, Sizes]:
        data = cls.examples
        return data, {"inputs": data.values.shape[1], "identities": int(data.identities.max()) + 1}

    def stages(self, data: Features) -> Sequence[Stage]:
        def epoch(number: int, rng: np.random.Generator) -> Epoch:
            plan = samplers.shuffled(len(data.values), BATCH, rng)
            identities = torch.from_numpy(data.identities)
            return Epoch(
                len(plan), lambda i, _: {"x": data.values[plan[i]], "y": identities[plan[i]]}
            )

        return [Stage("head", [Update([self], self.losses)], epoch, after_step=self.oim.remember)]

    def losses(self, batch: Batch) -> Losses:
        vectors = self.layers(batch["x"])
        if self.recipe.loss == "oim":
            return {"oim": self.oim(F.normalize(vectors), batch["y"])}
        logits, known = self.classifier(vectors), (batch["y"] >= 0).sum().clamp(min=1)
        total = F.cross_entropy(logits, batch["y"], ignore_index=UNLABELLED, reduction="sum")
        return {"softmax": total / known}

    def evaluate(self, folder: Path, protocol: Protocol) -> Scores:
        raise NotImplementedError("scored on stored features, by `score`")

    def graphs(self) -> Sequence[Graph]:
        return []


@dataclass(frozen=True, slots=True)
class Trial:
    loss: Literal["oim", "softmax"]
    steps: int
    rate: float
    temperature: float = 0.1
    queue: int = 0
    seed: int = 0

    def fit(self, data: Features) -> nn.Module:
        known = data.identities >= 0
        numbers = np.searchsorted(np.unique(data.identities[known]), data.identities)
        Head.examples = replace(data, identities=np.where(known, numbers, UNLABELLED))
        recipe = HeadRecipe(
            method="head",
            loss=self.loss,
            seed=self.seed,
            oim=OIMSettings(temperature=self.temperature, queue=self.queue),
            optimiser=OptimiserSettings(kind="adamw", weight_decay=0.05),
            stages={"head": Schedule(steps=self.steps, rate=self.rate, warmup=0.05, cosine=True)},
        )
        with TemporaryDirectory() as folder:
            return load_method(train(recipe, [], Path(folder))).get_submodule("layers")


@torch.no_grad()
def score(head: nn.Module, queries: Features, gallery: Features) -> tuple[float, float]:
    """Rank-1 and mAP, without the gallery's crops of a query's identity from its own camera."""
    similarities = F.normalize(head(queries.values)) @ F.normalize(head(gallery.values)).T
    rankings = []
    for row, who, camera in zip(
        similarities.numpy(), queries.identities, queries.cameras, strict=True
    ):
        same = gallery.identities == who
        if (correct := same & (gallery.cameras != camera)).any():
            rankings.append(correct_ranks(row[correct], row[~same]))
    scores = retrieval_scores(rankings)
    return scores["rank1"], scores["mAP"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--steps", type=int, default=800)
    options = parser.parse_args()
    METHODS["head"] = f"{__name__}:Head"
    found = read_crop_set(options.data)
    training, test = features_of(found.train), features_of(found.test)
    queries, gallery = test[found.splits[0].queries], test[found.splits[0].gallery]
    people = np.random.default_rng(0).permutation(np.unique(training.identities))

    def best_of(trials: Sequence[Trial]) -> Trial:
        held = np.isin(training.identities, people[-VALIDATION_IDENTITIES:])
        fitted, unseen = training[~held], training[held]
        results = {trial: score(trial.fit(fitted), unseen, unseen)[1] for trial in trials}
        for trial, result in results.items():
            print(f"  validation mAP {result:.1f}: {trial}")
        return max(results, key=lambda trial: results[trial])

    def report(name: str, trial: Trial, data: Features) -> None:
        results = [score(replace(trial, seed=seed).fit(data), queries, gallery) for seed in SEEDS]
        (rank1, mean_ap), spread = np.mean(results, axis=0), np.std(results, axis=0, ddof=1)
        print(
            f"{name}: {rank1:.1f} ± {spread[0]:.1f} / {mean_ap:.1f} ± {spread[1]:.1f}", flush=True
        )

    softmax = best_of([Trial("softmax", options.steps, rate) for rate in RATES])
    oim = best_of([Trial("oim", options.steps, *pair) for pair in product(RATES, TEMPERATURES)])
    report("softmax", softmax, training)
    report("OIM", oim, training)
    # As in person search, where most people in view have no label.
    labelled = np.isin(training.identities, people[:FEW_IDENTITIES])
    partly = replace(training, identities=np.where(labelled, training.identities, UNLABELLED))
    report(f"{FEW_IDENTITIES} labelled, softmax", softmax, partly)
    report(f"{FEW_IDENTITIES} labelled, OIM without the queue", oim, partly)
    report(f"{FEW_IDENTITIES} labelled, OIM with the queue", replace(oim, queue=2000), partly)
    print(f"{time.process_time() / 60:.1f} CPU minutes")


if __name__ == "__main__":
    run_command(main)

"""Train and score each method and its baseline: the figures in docs/methods.md and the cards.

    python -m benchmarks.methods.table [NAME ...]

Runs that are finished or scored are not repeated, and an interrupted one resumes.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.methods.untrained import by_imagenet_features, by_pixel_distance
from reid_models.crops.evaluation import evaluate_crops
from reid_models.evaluate import evaluate
from reid_models.protocol import Protocol, Scores
from reid_models.recipe_file import load_recipe
from reid_models.training.loop import train
from tracker.errors import InputError, run_command

MARKET, CUHK03, CUHK01 = "Market-1501-v15.09.15", "cuhk03_identities", "cuhk01_identities"
CARVANA, TWO_CAMERAS, TRAFFIC = "carvana_identities", "two_cameras_identities", "traffic_identities"
VEHICLES = (CARVANA, "repainted_identities", TWO_CAMERAS, TRAFFIC, "few_renders/vehicles")
STANDARD = Protocol()
ACROSS_VIEWS = Protocol(other_viewpoints=True)
ACROSS_CAMERAS = Protocol(other_cameras=True)
SINGLE_SHOT = Protocol(single_shot=True)
FROM_PCB = "start_from={runs}/pcb"
SHORT_RRID = "stages.rrid.steps=500"
SHORT_FPNN = (
    "stages.balancing.epochs=6",
    "stages.bootstrapping.epochs=1",
    "data.balancing_epochs=5",
    "data.negative_pool=30000",
)
PLAIN_STRIPES = ("model.relation=false", "model.global_pooling=none")
# As many more steps as RPP's last stage has, at its rates.
MORE_STEPS = (
    "stages.pcb={{steps: 300, rate: 5.0e-4, backbone_rate: 3.0e-4, warmup: 0.1, cosine: true}}"
)
BACKDROPS = "data.augment.backdrops={data}/backdrops/train"
MORE_METRIC = (
    *("start_from={runs}/vehicle", "seed=1", "data.vehicles=16", "stages.metric.steps=1800"),
    *(f"stages.{stage}.steps=0" for stage in ("features", "attention", "real", "adversarial")),
)


@dataclass(frozen=True, slots=True)
class Run:
    recipe: str
    overrides: Sequence[str] = ()
    data: Sequence[str] = (MARKET,)
    needs: str | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    run: str
    data: str = MARKET
    protocol: Protocol = STANDARD
    stage: str | None = None
    """Score the checkpoint after this stage, not the last."""


RUNS = {
    "pcb": Run("pcb_small"),
    "global": Run("pcb_small", ["model.stripes=1", "model.width=768"]),
    "rpp": Run("pcb_rpp_small", [FROM_PCB, "stages.pcb.steps=0"], needs="pcb"),
    "pcb_longer": Run("pcb_small", [FROM_PCB, MORE_STEPS], needs="pcb"),
    "rrid": Run("rrid_small", [SHORT_RRID]),
    "stripes": Run("rrid_small", [SHORT_RRID, *PLAIN_STRIPES]),
    "person_reranker": Run("sggnn_frozen", ["model.embedder=person"], (MARKET, CUHK03, CUHK01)),
    "vehicle": Run("vehicle", [BACKDROPS], VEHICLES),
    "vehicle_longer": Run("vehicle", [BACKDROPS, *MORE_METRIC], VEHICLES, needs="vehicle"),
    "fpnn": Run("fpnn_small", SHORT_FPNN, [CUHK03]),
}
ENTRIES = {
    **{name: Entry(name) for name in ("pcb", "global", "rpp", "pcb_longer", "rrid", "stripes")},
    "sggnn": Entry("person_reranker"),
    "siamese": Entry("person_reranker", stage="siamese"),
    "vami": Entry("vehicle_longer", CARVANA, ACROSS_VIEWS),
    "f_alone": Entry("vehicle", CARVANA, ACROSS_VIEWS, stage="features"),
    "vami_real": Entry("vehicle_longer", TWO_CAMERAS, ACROSS_CAMERAS),
    "f_alone_real": Entry("vehicle", TWO_CAMERAS, ACROSS_CAMERAS, stage="features"),
    "vami_traffic": Entry("vehicle_longer", TRAFFIC, ACROSS_CAMERAS),
    "f_alone_traffic": Entry("vehicle", TRAFFIC, ACROSS_CAMERAS, stage="features"),
    "fpnn": Entry("fpnn", CUHK03, SINGLE_SHOT),
}
UNTRAINED = {
    "pixels": (CUHK03, SINGLE_SHOT, by_pixel_distance),
    "imagenet": (CARVANA, ACROSS_VIEWS, by_imagenet_features),
    "imagenet_real": (TWO_CAMERAS, ACROSS_CAMERAS, by_imagenet_features),
}


@dataclass(frozen=True, slots=True)
class Table:
    data: Path
    runs: Path
    overrides: Sequence[str]

    def trained(self, name: str) -> Path:
        run = RUNS[name]
        if run.needs:
            self.trained(run.needs)
        own = [text.format(data=self.data, runs=self.runs) for text in run.overrides]
        recipe = load_recipe(run.recipe, [*own, *self.overrides])
        return train(recipe, [self.data / part for part in run.data], self.runs / name, resume=True)

    def measured(self, name: str) -> Scores:
        if name in UNTRAINED:
            folder, protocol, prepare = UNTRAINED[name]
            return evaluate_crops(self.data / folder, protocol, prepare)
        entry = ENTRIES[name]
        saved = self.runs / entry.run / f"{name}.json"
        if not saved.exists():
            checkpoint = self.trained(entry.run)
            if entry.stage:
                checkpoint = checkpoint.with_stem(f"stage-{entry.stage}")
            protocol = replace(entry.protocol, picture=saved.with_suffix(".jpg"))
            scores = evaluate(checkpoint, self.data / entry.data, protocol)
            saved.write_text(json.dumps(scores | budget(saved.parent, entry.stage)))
        return json.loads(saved.read_text())


def budget(run: Path, last_stage: str | None) -> Scores:
    steps = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    if last_stage:
        steps = steps[: 1 + max(i for i, step in enumerate(steps) if step["stage"] == last_stage)]
    return {"steps": len(steps), "cpu_minutes": sum(step["cpu_seconds"] for step in steps) / 60}


def main() -> None:
    known = [*ENTRIES, *UNTRAINED]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=known, help=f"of {', '.join(known)}")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--runs", type=Path, default=Path("checkpoints"))
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="for every run")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        raise InputError(f"{min(unknown)}: unknown; choose from {', '.join(known)}")
    table = Table(options.data, options.runs, options.set)
    for name in options.names:
        scores = table.measured(name)
        cost = f"{scores.get('steps', 0)} steps, {scores.get('cpu_minutes', 0):.1f} CPU minutes"
        print(
            f"{name:13} rank-1 {scores['rank1']:.1f}  mAP {scores['mAP']:.1f}  {cost}", flush=True
        )


if __name__ == "__main__":
    run_command(main)

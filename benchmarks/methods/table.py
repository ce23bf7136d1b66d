"""Train and score each method and its baseline: the comparison table in docs/methods.md.

    python -m benchmarks.methods.table [NAME ...]

Runs that are finished or scored are not repeated, and an interrupted one resumes.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reid_models.crops.crop import Crop
from reid_models.crops.evaluation import Compare, evaluate_crops
from reid_models.evaluate import evaluate
from reid_models.protocol import Protocol, Scores
from reid_models.recipe_file import load_recipe
from reid_models.training.loop import train
from tracker.errors import InputError, run_command

MARKET, CARVANA, CUHK03 = "Market-1501-v15.09.15", "carvana_identities", "cuhk03_identities"
STANDARD = Protocol()
ACROSS_VIEWS = Protocol(other_viewpoints=True)
SINGLE_SHOT = Protocol(single_shot=True)
FROM_PCB = "start_from={runs}/pcb"
PLAIN_STRIPES = ("model.relation=false", "model.global_pooling=none")
# As many more steps as RPP's last stage has, at its rates.
MORE_STEPS = (
    "stages.pcb={{steps: 400, rate: 5.0e-4, backbone_rate: 3.0e-4, warmup: 0.1, cosine: true}}"
)


@dataclass(frozen=True, slots=True)
class Run:
    recipe: str
    data: str
    overrides: Sequence[str] = ()
    needs: str | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    run: str
    protocol: Protocol = STANDARD
    stage: str | None = None
    """Score the checkpoint after this stage, not the last."""


RUNS = {
    "pcb": Run("pcb_small", MARKET),
    "global": Run("pcb_small", MARKET, ["model.stripes=1", "model.width=768"]),
    "rpp": Run("pcb_rpp_small", MARKET, [FROM_PCB, "stages.pcb.steps=0"], needs="pcb"),
    "pcb_longer": Run("pcb_small", MARKET, [FROM_PCB, MORE_STEPS], needs="pcb"),
    "rrid": Run("rrid_small", MARKET),
    "stripes": Run("rrid_small", MARKET, PLAIN_STRIPES),
    "sggnn": Run("sggnn_frozen", MARKET, ["model.embedder={runs}/pcb"], needs="pcb"),
    "vami": Run("vami_small", CARVANA, ["data.augment.backdrops={data}/backdrops"]),
    "fpnn": Run("fpnn_small", CUHK03),
}
ENTRIES = {
    **{name: Entry(name) for name in ("pcb", "global", "rpp", "pcb_longer", "rrid", "stripes")},
    "sggnn": Entry("sggnn"),
    "siamese": Entry("sggnn", stage="siamese"),
    "vami": Entry("vami", ACROSS_VIEWS),
    "f_alone": Entry("vami", ACROSS_VIEWS, stage="features"),
    "fpnn": Entry("fpnn", SINGLE_SHOT),
}


def trained(name: str, data: Path, runs: Path) -> Path:
    run = RUNS[name]
    if run.needs:
        trained(run.needs, data, runs)
    recipe = load_recipe(run.recipe, [text.format(data=data, runs=runs) for text in run.overrides])
    return train(recipe, [data / run.data], runs / name, resume=True)


def measured(name: str, data: Path, runs: Path) -> Scores:
    if name == "pixels":
        return evaluate_crops(data / CUHK03, SINGLE_SHOT, by_pixel_distance)
    entry = ENTRIES[name]
    saved = runs / entry.run / f"{name}.json"
    if not saved.exists():
        checkpoint = trained(entry.run, data, runs)
        if entry.stage:
            checkpoint = checkpoint.with_stem(f"stage-{entry.stage}")
        protocol = replace(entry.protocol, picture=saved.with_suffix(".jpg"))
        scores = evaluate(checkpoint, data / RUNS[entry.run].data, protocol)
        saved.write_text(json.dumps(scores | budget(runs / entry.run, entry.stage)))
    return json.loads(saved.read_text())


def budget(run: Path, last_stage: str | None) -> Scores:
    steps = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    if last_stage:
        steps = steps[: 1 + max(i for i, step in enumerate(steps) if step["stage"] == last_stage)]
    return {"steps": len(steps), "cpu_minutes": sum(step["cpu_seconds"] for step in steps) / 60}


def by_pixel_distance(crops: Sequence[Crop]) -> Compare:
    pixels = np.stack([crop.resized((64, 32)).ravel() for crop in crops]).astype(np.float32)
    return lambda queries, gallery: (
        -np.linalg.norm(pixels[gallery] - pixels[query], axis=1) for query in queries
    )


def main() -> None:
    known = [*ENTRIES, "pixels"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=known, help=f"of {', '.join(known)}")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--runs", type=Path, default=Path("checkpoints/methods"))
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        raise InputError(f"{min(unknown)}: unknown; choose from {', '.join(known)}")
    for name in options.names:
        scores = measured(name, options.data, options.runs)
        cost = f"{scores.get('steps', 0)} steps, {scores.get('cpu_minutes', 0):.1f} CPU minutes"
        print(
            f"{name:10} rank-1 {scores['rank1']:.1f}  mAP {scores['mAP']:.1f}  {cost}", flush=True
        )


if __name__ == "__main__":
    run_command(main)

"""Sets a run beside its truth, and keeps the boxes that the protocol scores."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.evaluation import ai_city, mot_challenge
from tracker.evaluation.matching import Pair
from tracker.evaluation.mot_text import CLASS, FLAG, FRAME
from tracker.evaluation.protocols import AI_CITY, MOT17, PLAIN, Protocol
from tracker.evaluation.regions import REGION, find_regions, inside
from tracker.evaluation.results import frames_covered, read_results
from tracker.evaluation.truth import Truth, read_truth
from tracker.outputs.folder import STAGES, RunFolder, Stage


@dataclass(frozen=True, slots=True)
class Comparison:
    protocol: Protocol
    stages: dict[Stage, dict[str, Pair]]
    """By stage, then camera."""
    unscored: list[str]
    """The run's cameras that have no truth."""
    notes: list[str]
    """What a reader of the scores should know."""


def compare(
    runs: Sequence[Path],
    truth: Path,
    label: str = "person",
    protocol: Protocol | None = None,
    roi: Path | None = None,
) -> Comparison:
    """`roi` is a folder of AI City's regions of interest, where they are not with the truth."""
    results = {
        stage: read_results(runs, stage, label)
        for stage in STAGES
        if stage == "final" or any(RunFolder(run).mot(stage, label).is_dir() for run in runs)
    }
    expected = read_truth(truth, results["final"], protocol)
    _check(expected, results, label)
    notes = list(_notes(expected, frames_covered(runs)))
    if expected.protocol is AI_CITY:
        if not (regions := _regions(truth, roi, expected, results["final"])):
            notes.append(f"No <camera>/{REGION} was found, so whole frames count; see --roi.")
        results = {stage: _as_ai_city_scores(found, regions) for stage, found in results.items()}
    elif roi:
        raise InputError(f"--roi belongs to the protocol aicity, not {expected.protocol.name}")
    stages = {
        stage: {
            name: mot_challenge.select(Pair(labels.rows, found[name]), expected.protocol)
            for name, labels in expected.cameras.items()
        }
        for stage, found in results.items()
    }
    if not any(len(pair.truth) for pair in stages["final"].values()):
        raise InputError(
            f"{truth}: no boxes to score against; rows whose seventh value is 0 are ignored"
        )
    unscored = [name for name in results["final"] if name not in expected.cameras]
    return Comparison(expected.protocol, stages, unscored, notes)


def _check(truth: Truth, results: dict[Stage, dict[str, Floats]], label: str) -> None:
    protocol = truth.protocol
    if protocol.distractors and label != "person":
        raise InputError(f"the protocol {protocol.name} scores only people; see --protocol")
    if protocol is AI_CITY and len(results["final"]) == 1:
        raise InputError(
            "the protocol aicity scores only IDs that two cameras see, and the run has one; "
            "use --protocol plain"
        )
    for name, labels in truth.cameras.items():
        if protocol.distractors:
            mot_challenge.check_classes(labels.path, labels.rows, protocol)
        for stage, cameras in results.items():
            if name not in cameras:
                raise InputError(f'the run has no file for the camera "{name}" in {STAGES[stage]}/')
            if labels.length and (last := cameras[name][:, FRAME].max(initial=0)) > labels.length:
                raise InputError(
                    f"{labels.path}: the sequence has {labels.length} frames by its seqinfo.ini, "
                    f"but the run reaches frame {last:.0f}; track the frames that were labelled"
                )


def _notes(truth: Truth, covered: dict[str, int]) -> Iterator[str]:
    if truth.left_out:
        yield f"Not in the run, so left out of the truth: {', '.join(truth.left_out)}."
    for name, labels in truth.cameras.items():
        last = labels.rows[:, FRAME].max(initial=0)
        if covered.get(name, last) < last:
            yield (
                f"{name}: the run ends at frame {covered[name]} and the truth at {last:.0f}; "
                "the rest counts as missed."
            )
        ignored = labels.rows[labels.rows[:, FLAG] == 0]
        if truth.protocol is PLAIN and np.isin(ignored[:, CLASS], MOT17.distractors).any():
            yield f"{name}: the truth marks distractors, which --protocol mot17 would allow for."


def _regions(
    path: Path, roi: Path | None, truth: Truth, cameras: Collection[str]
) -> dict[str, Path]:
    """For every camera that is scored, or for none."""
    labels = next(iter(truth.cameras.values())).path
    beside = labels.parent / "ROIs"  # as in the challenge's evaluation kit
    folder = roi or (beside if beside.is_dir() or path.is_file() else path)
    regions = find_regions(folder, cameras)
    if (roi or regions) and (missing := [name for name in truth.cameras if name not in regions]):
        raise InputError(f"{folder}: no <camera>/{REGION} for {', '.join(missing)}")
    return regions


def _as_ai_city_scores(cameras: dict[str, Floats], regions: dict[str, Path]) -> dict[str, Floats]:
    kept = {name: ai_city.in_whole_pixels(rows) for name, rows in cameras.items()}
    kept |= {name: inside(kept[name], regions[name]) for name in kept.keys() & regions.keys()}
    return ai_city.multi_camera_only(kept)

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
import yaml

from reid_models.checkpoint import load_method, read_checkpoint
from reid_models.evaluate import evaluate
from reid_models.training.loop import train
from reid_models.training.optimisers import StageOptimisers
from tests.reid_models.toy_crops import changed_weights, make_market, toy_recipe
from tracker.errors import InputError

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return [make_market(tmp_path_factory.mktemp("market"))]


def weights(run):
    return read_checkpoint(run).weights


def logged(run, *keys):
    entries = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [tuple(entry[key] for key in keys) for entry in entries]


def stop_every(steps, monkeypatch):
    """Interrupt training just before every step whose number is a multiple of `steps`."""
    step, calls = StageOptimisers.step, iter(range(1, 10_000))

    def sometimes(self, *arguments):
        if next(calls) % steps == 0:
            raise KeyboardInterrupt
        return step(self, *arguments)

    monkeypatch.setattr(StageOptimisers, "step", sometimes)


@pytest.mark.parametrize("name", ["pcb_rpp", "rrid_small", "sggnn", "vami", "fpnn"])
def test_a_run_that_keeps_being_interrupted_ends_exactly_like_one_that_is_not(
    tmp_path, data, monkeypatch, name
):
    recipe = toy_recipe(name, "save_seconds=0", steps=5)
    train(recipe, data, tmp_path / "whole")
    stop_every(3, monkeypatch)
    interruptions = 0
    while not (tmp_path / "cut/model.safetensors").exists():
        try:
            train(recipe, data, tmp_path / "cut", resume=True)
        except KeyboardInterrupt:
            interruptions += 1
    assert interruptions >= 2
    assert not changed_weights(weights(tmp_path / "whole"), weights(tmp_path / "cut"))
    keys = ("stage", "epoch", "step", "rate", "losses")
    assert logged(tmp_path / "cut", *keys) == logged(tmp_path / "whole", *keys)


def test_a_killed_process_resumes_exactly(tmp_path, data):
    recipe = toy_recipe("pcb", "save_seconds=0.1", steps=60)
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe.model_dump(mode="json")))
    run = tmp_path / "killed"
    command = [sys.executable, "-m", "reid_models.train", tmp_path / "recipe.yaml"]
    with subprocess.Popen([*command, "--data", *data, "--output", run], cwd=ROOT) as process:
        while not (run / "resume.safetensors").exists() and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)
        process.kill()
    assert process.returncode in (-getattr(signal, "SIGKILL", 0), 1)
    assert not (run / "model.safetensors").exists()
    train(recipe, data, run, resume=True)
    train(recipe, data, tmp_path / "whole")
    assert not changed_weights(weights(tmp_path / "whole"), weights(run))
    assert logged(run, "step", "loss") == logged(tmp_path / "whole", "step", "loss")


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_the_seed_decides_the_result_and_loader_processes_do_not(tmp_path, data):
    for name, override in {"plain": "seed=0", "workers": "workers=2", "seed": "seed=1"}.items():
        train(toy_recipe("rrid", override), data, tmp_path / name)
    assert not changed_weights(weights(tmp_path / "plain"), weights(tmp_path / "workers"))
    assert changed_weights(weights(tmp_path / "plain"), weights(tmp_path / "seed"))


def test_training_learns_to_tell_unseen_identities_apart(tmp_path):
    folder = make_market(tmp_path / "data", trained=30, tested=10)
    scores = []
    for steps in (1, 150):
        recipe = toy_recipe(
            "fpnn_small", "data.batch=32", "data.positives_per_epoch=160", steps=steps
        )
        scores.append(evaluate(train(recipe, [folder], tmp_path / str(steps)), folder)["mAP"])
    assert scores[1] > max(scores[0] + 30, 70)


def test_epochs_cover_the_data_and_drop_the_rate(tmp_path, data):
    train(toy_recipe("pcb", "stages.pcb={epochs: 2, rate: 0.01, drops: [1]}"), data, tmp_path)
    assert logged(tmp_path, "epoch", "rate") == [(1, 0.01)] * 4 + [(2, pytest.approx(0.001))] * 4


def test_fine_tuning_renews_the_classifier_and_a_zero_rate_freezes_the_trunk(tmp_path, data):
    start = train(toy_recipe("pcb"), data, tmp_path / "start")
    recipe = toy_recipe("pcb", f"start_from={start}", "stages.pcb.backbone_rate=0")
    tuned = weights(train(recipe, [make_market(tmp_path / "site", trained=3)], tmp_path / "tuned"))
    assert tuned.pop("classifiers.weight").shape[2] == 3
    moved = {name.split(".")[0] for name in changed_weights(weights(start), tuned)}
    assert moved == {"reduction", "classifiers", "summary"}
    with pytest.raises(InputError, match="weights do not fit"):
        train(toy_recipe("rrid", f"start_from={start}"), data, tmp_path / "other")


def test_mixed_precision_trains_every_method(tmp_path, data):
    """Without a GPU, the same losses run under the CPU's autocast."""
    for name in ("pcb_rpp", "rrid", "sggnn", "vami", "fpnn"):
        recipe = toy_recipe(name, "cpu_bfloat16=true", steps=1)
        method = load_method(train(recipe, data, tmp_path / name))
        assert all(p.dtype == torch.float32 and p.isfinite().all() for p in method.parameters())
    train(toy_recipe("rrid", steps=1), data, tmp_path / "full")
    (mixed,), (full,) = (logged(tmp_path / name, "loss")[0] for name in ("rrid", "full"))
    assert mixed != full
    assert mixed == pytest.approx(full, rel=0.05)


def test_another_runs_folder_is_left_alone(tmp_path, data, monkeypatch):
    recipe = toy_recipe("pcb", "save_seconds=0")
    stop_every(2, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, data, tmp_path / "run")
    before = {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    with pytest.raises(InputError, match="already in use; add --resume"):
        train(recipe, data, tmp_path / "run")
    with pytest.raises(InputError, match="trained with seed=0, not 1"):
        train(toy_recipe("pcb", "seed=1"), data, tmp_path / "run", resume=True)
    with pytest.raises(InputError, match="trained on other data"):
        train(recipe, [make_market(tmp_path / "other", shots=4)], tmp_path / "run", resume=True)
    with pytest.raises(InputError, match="already in use; choose another"):
        train(recipe, data, tmp_path, resume=True)
    assert {path: path.read_bytes() for path in (tmp_path / "run").iterdir()} == before


def test_two_runs_cannot_share_a_folder(tmp_path, data, monkeypatch):
    def start_another(*arguments):
        train(toy_recipe("pcb"), data, tmp_path, resume=True)

    monkeypatch.setattr(StageOptimisers, "step", start_another)
    with pytest.raises(InputError, match="another run is training here"):
        train(toy_recipe("pcb"), data, tmp_path)


def test_a_diverging_run_stops_without_saving_its_weights(tmp_path, data):
    recipe = toy_recipe("rrid", "stages.rrid.rate=1e30", "save_seconds=0", steps=9)
    with pytest.raises(InputError, match=r"the loss became .* lower the rate"):
        train(recipe, data, tmp_path)
    assert not (tmp_path / "model.safetensors").exists()

"""Each detector from its recipe to the tracker, through the commands."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from export import to_onnx
from reid_models import evaluate, train
from reid_models.checkpoint import load_method, read_checkpoint
from reid_models.methods.oim.loss import OIMLoss
from reid_models.recipe_file import load_recipe
from reid_models.scenes.evaluation import ExportedSearcher
from reid_models.scenes.scene import Objects
from reid_models.scenes.tensors import as_batch
from tests.reid_models.scenes import drawn_sets as drawn
from tracker.errors import InputError
from tracker.inference.session import open_model

SHRUNK = {
    "oim_small": ["model.backbone=test_resnet", "model.pretrained=false", "data.short_side=96"],
    "oim_light_small": ["model.backbone.pretrained=false", "data.side=96", "data.batch_size=3"],
}


def run_training(recipe, root, output, *more):
    data = [str(root / name) for name in ("prw", "labelled", "cutouts")[: 2 + ("light" in recipe)]]
    changes = ["stages.joint.steps=4", "save_seconds=0", *SHRUNK[recipe]]
    train.main([recipe, "--data", *data, "--output", str(output), "--set", *changes, *more])


@pytest.fixture(scope="module", params=list(SHRUNK))
def trained(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param)
    drawn.write_prw(root / "prw")
    drawn.write_labelled(root / "labelled")
    drawn.write_cutouts(root / "cutouts")
    run_training(request.param, root, root / "run")
    to_onnx.main([str(root / "run"), "--output", str(root / "model.onnx")])
    return request.param, root


@pytest.mark.parametrize("name", ["oim", "oim_small", "oim_light", "oim_light_small"])
def test_the_recipes_are_valid(name):
    assert load_recipe(name).method == name.removesuffix("_small")


def test_the_built_in_detectors_recipe_is_valid():
    assert load_recipe("oim_builtin").method == "oim_light"


def test_training_fills_the_table_and_the_queue(trained):
    weights = read_checkpoint(trained[1] / "run").weights
    for name in ("oim.table.entries", "oim.queue.entries"):
        assert weights[name].norm(dim=1).max().item() == pytest.approx(1)


def test_a_batch_with_nobody_in_it_trains_too(trained):
    method = load_method(trained[1] / "run").train()
    losses = method.losses(as_batch([(drawn.frame_of([]), Objects.of())] * 2))
    sum(losses.values()).backward()
    assert losses["box"] == losses["oim"] == 0 < losses["class"] < torch.inf


def test_losses_are_finite_in_mixed_precision(trained):
    method = load_method(trained[1] / "run").train()
    people = Objects.of([drawn.corners(0), drawn.corners(1)], identities=[0, 1])
    with torch.autocast("cpu", torch.bfloat16):
        losses = method.losses(as_batch([(drawn.frame_of([1, 2]), people)]))
    method.oim.remember()
    assert all(0 < loss < torch.inf for loss in losses.values())


def test_data_that_does_not_suit_the_recipe_is_refused_first(trained, tmp_path):
    recipe, root = trained
    change = "data.weights.stret=2" if "light" in recipe else "model.classes=[vehicle]"
    with pytest.raises(InputError, match=r"no set is named|no box of a vehicle"):
        run_training(recipe, root, tmp_path / "run", change)
    assert not (tmp_path / "run").exists()


def test_an_interrupted_run_resumes_exactly(trained, tmp_path, monkeypatch):
    recipe, root = trained
    remember, steps = OIMLoss.remember, iter(range(2))

    def interrupted(oim):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        remember(oim)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(OIMLoss, "remember", interrupted)
        run_training(recipe, root, tmp_path)
    run_training(recipe, root, tmp_path, "--resume")
    resumed, whole = (read_checkpoint(path).weights for path in (tmp_path, root / "run"))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_checkpoint_and_export_are_scored_by_person_search(trained, capsys):
    root = trained[1]
    for model in ("run", "model.onnx"):
        evaluate.main([str(root / model), "--data", str(root / "prw"), "--json"])
        scores = json.loads(capsys.readouterr().out)
        assert (scores["queries"], scores["frames"]) == (2, 4)
        assert 0 <= scores["mAP"] <= scores["recall"] <= 100


def test_the_export_runs_in_the_tracker(trained, tmp_path):
    site, output = drawn.write_site(tmp_path / "site"), tmp_path / "tracks"
    # Four steps teach little, so every box is let through.
    thresholds = [f"tracking.{name}_score=0.001" for name in ("start", "sure", "min")]
    for frame in range(5, 26):
        drawn.save(site / f"gate/{frame}.png", drawn.frame_of([1, 2]))
    command = ["--sources", site / "gate", "--output", output, "--set", *thresholds]
    command += ["--detector", trained[1] / "model.onnx"]
    command += ["--person-model", "none", "--vehicle-model", "none"]
    subprocess.run([sys.executable, "-m", "tracker.run", *command], check=True)
    summary = json.loads((output / "summary.json").read_text())
    assert summary["frames"] == 25
    assert sum(summary["identities"].values()) > 0


def test_the_trackers_detector_sees_what_pytorch_sees(trained):
    root, image = trained[1], drawn.frame_of([1, 2, 3])
    method = load_method(root / "run")
    exported = ExportedSearcher(open_model(root / "model.onnx", "cpu", 1))
    with torch.no_grad():
        expected, found = method.detect(image), exported.detect(image)
    assert found.scores[0] == pytest.approx(expected.scores[0], abs=1e-3)
    assert found.vectors.shape == (len(found), 128)


def test_the_site_recipe_fine_tunes_the_built_in_detector(tmp_path, monkeypatch, request):
    monkeypatch.chdir(request.config.rootpath)
    data = drawn.write_labelled(tmp_path / "labelled")
    changes = ["stages.joint.steps=2", "data.side=96", "data.batch_size=3"]
    train.main(["oim_site", f"--data={data}", f"--output={tmp_path / 'run'}", "--set", *changes])
    before = read_checkpoint(Path(load_recipe("oim_site").start_from)).weights
    after = read_checkpoint(tmp_path / "run").weights
    name = "network.projection.weight"
    assert 0 < (after[name] - before[name]).abs().max() < 0.002

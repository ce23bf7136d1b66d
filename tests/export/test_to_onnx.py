"""Every crop method trains through all its stages, exports, and matches PyTorch."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from export.to_onnx import main as export
from reid_models.checkpoint import load_method
from reid_models.crops.layouts import read_crop_set
from reid_models.evaluate import evaluate
from reid_models.evaluate import main as evaluate_command
from reid_models.protocol import Protocol
from reid_models.training.loop import train
from tests.reid_models.toy_crops import make_market, toy_recipe
from tests.tracker import toys
from tracker.errors import InputError
from tracker.inference.embedder import Embedder
from tracker.inference.session import open_model

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return make_market(tmp_path_factory.mktemp("market"))


@pytest.fixture(scope="module")
def exported(tmp_path_factory, data):
    """Trains and exports a recipe once, and gives its folder, which holds `model.onnx`."""
    runs = {}

    def run(name, *overrides):
        if (name, overrides) not in runs:
            folder = runs[name, overrides] = tmp_path_factory.mktemp(name)
            recipe = toy_recipe(name, *overrides, steps=3)
            train(recipe, [data], folder)
            log = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
            wanted = {stage for stage, schedule in recipe.stages.items() if schedule.steps}
            assert {entry["stage"] for entry in log} == wanted
            export([str(folder), "--output", str(folder / "model.onnx")])
        return runs[name, overrides]

    return run


@pytest.mark.parametrize(
    ("recipe", "label", "width"),
    [
        (("pcb_small",), "person", 24),
        (("pcb_rpp", "vector.width=10", "model.backbone.instance_norm=[4]"), "person", 10),
        (("rrid",), "person", 56),
        (("sggnn",), "person", 96),
        (("vami",), "vehicle", 16),
    ],
)
def test_the_tracker_gets_pytorchs_vectors_with_no_settings(exported, data, recipe, label, width):
    run = exported(*recipe)
    embedder = Embedder(open_model(run / "model.onnx", "cpu"))
    crops = read_crop_set(data).test
    expected = load_method(run).apply_to(crops)
    assert embedder.embed([crop.read() for crop in crops]) == pytest.approx(expected, abs=1e-4)
    assert (embedder.info.classes, embedder.width) == ((label,), width)
    assert len(embedder.info.similarity.mean_vector) == width
    assert embedder.model.input_shape[0] is None
    assert str(ROOT).encode() not in (run / "model.onnx").read_bytes()


@pytest.mark.parametrize("name", ["pcb_small", "rrid", "sggnn", "vami"])
def test_a_whole_run_takes_each_exported_embedder(exported, tmp_path, name):
    label = "vehicle" if name == "vami" else "person"
    toys.write_video(tmp_path / "gate.mp4", toys.everyone, seconds=3)
    models = {
        "detector": str(toys.save_detector(tmp_path / "detector.onnx")),
        label: str(exported(name) / "model.onnx"),
    }
    cameras = [{"name": "gate", "source": "gate.mp4"}]
    site = toys.write_site(tmp_path, cameras, models=models, classes=[label])
    identities = toys.track(site, tmp_path / "run")["identities"]
    assert identities[label] == {"person": 2, "vehicle": 1}[label]


def test_sggnn_exports_its_reranker_beside_its_embedder(exported, data):
    run = exported("sggnn")
    probe, gallery = torch.rand(3, 96), torch.rand(3, 40, 96)
    probe, gallery = (x / x.norm(dim=-1, keepdim=True) for x in (probe, gallery))
    feed = {"probe": probe.numpy(), "gallery": gallery.numpy()}
    (scores,) = open_model(run / "model_reranker.onnx", "cpu").session.run(None, feed)
    expected = load_method(run).network(probe, gallery, "graph")[0].sigmoid()
    assert scores == pytest.approx(expected.detach().numpy(), abs=1e-4)
    with pytest.raises(InputError, match="is a re-ranker"):
        evaluate(run / "model_reranker.onnx", data)
    with pytest.raises(InputError, match="vectors of 96 values, but the embedder gives 24"):
        evaluate(exported("pcb_small") / "model.onnx", data, reranker=run / "model_reranker.onnx")


def test_a_reranker_trains_on_an_exported_embedder_and_stays_tied_to_it(exported, data, tmp_path):
    embedder = tmp_path / "embedder.onnx"
    embedder.write_bytes((exported("pcb_small") / "model.onnx").read_bytes())
    run = exported("sggnn_frozen", f"model.embedder={embedder}")
    assert evaluate(run, data) == evaluate(embedder, data, reranker=run / "model.onnx")
    assert evaluate(run, data, Protocol(rerank=False)) == evaluate(embedder, data)
    embedder.write_bytes((exported("rrid") / "model.onnx").read_bytes())
    with pytest.raises(InputError, match="has changed since"):
        evaluate(run, data)


def test_fpnn_scores_the_same_as_a_checkpoint_and_as_a_file(exported, data):
    run = exported("fpnn")
    assert evaluate(run / "model.onnx", data) == evaluate(run, data)


@pytest.mark.parametrize("flag", ["--fp16", "--fp16-weights"])
def test_half_precision_shrinks_the_file_and_keeps_the_vectors(exported, data, tmp_path, flag):
    full, half = exported("pcb_small") / "model.onnx", tmp_path / "half.onnx"
    export([str(full.parent), "--output", str(half), flag])
    crops = [crop.read() for crop in read_crop_set(data).test]
    vectors = [Embedder(open_model(path, "cpu")).embed(crops) for path in (full, half)]
    assert np.sum(vectors[0] * vectors[1], axis=1).min() > 0.999
    assert half.stat().st_size < 0.6 * full.stat().st_size


def test_existing_files_are_not_replaced_unasked(exported, data):
    run = exported("pcb_small")
    with pytest.raises(InputError, match="add --overwrite"):
        export([str(run), "--output", str(run / "model.onnx")])
    with pytest.raises(InputError, match=r"must be a file that ends in \.onnx"):
        export([str(run), "--output", str(run / "model.safetensors"), "--overwrite"])
    picture = next((data / "query").iterdir())
    with pytest.raises(InputError, match="add --overwrite"):
        evaluate_command([str(run), "--data", str(data), "--picture", str(picture)])


def test_an_onnx_file_is_scored_without_pytorch(exported, data):
    run = exported("pcb_small")
    code = "import sys; sys.modules['torch'] = None; from reid_models.evaluate import main; main()"
    command = [sys.executable, "-c", code, run / "model.onnx", "--data", data, "--json"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    assert json.loads(printed) == evaluate(run, data)


def test_the_script_runs_from_any_folder_and_reports_bad_input_in_one_line(tmp_path):
    command = [sys.executable, ROOT / "export/to_onnx.py", "nothing", "--output", "model.onnx"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (2, "nothing: no such checkpoint\n")

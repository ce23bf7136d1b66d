import pytest
import torch
from safetensors.torch import save_file

from reid_models.checkpoint import load_method, load_weights, read_checkpoint, write_checkpoint
from reid_models.slim import main as slim
from reid_models.training.loop import train
from tests.reid_models.toy_crops import make_market, toy_recipe, untrained
from tracker.errors import InputError


def test_a_checkpoint_rebuilds_its_network_and_stage(tmp_path):
    method = untrained("pcb_rpp_small").eval()
    method.stage = "refine"
    torch.nn.init.normal_(method.part_classifier.weight)
    write_checkpoint(tmp_path / "model.safetensors", method)
    loaded = load_method(tmp_path)
    images = torch.randn(2, 3, 96, 64)
    assert loaded.recipe == method.recipe
    assert loaded.describe(images).equal(method.describe(images))


def test_a_slim_checkpoint_keeps_the_vectors_and_can_be_trained_on(tmp_path):
    data, small = [make_market(tmp_path / "data")], tmp_path / "slim.safetensors"
    full = train(toy_recipe("rrid"), data, tmp_path / "full")
    slim([str(full), "--output", str(small)])
    assert small.stat().st_size < 0.6 * full.stat().st_size
    assert "classifiers.weight" not in read_checkpoint(small).weights
    images = torch.randn(2, 3, 96, 64)
    before, after = (load_method(path).unit_vectors()(images) for path in (full, small))
    torch.testing.assert_close(before, after, atol=5e-3, rtol=0)
    tuned = train(toy_recipe("rrid", f"start_from={small}"), data, tmp_path / "tuned")
    assert "classifiers.weight" in read_checkpoint(tuned).weights
    slim([str(tuned), "--output", str(again := tmp_path / "again.safetensors")])
    assert read_checkpoint(again).header.recipe["start_from"] is None
    with pytest.raises(InputError, match="already exists"):
        slim([str(small), "--output", str(full)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda weights: weights.pop("classifiers.bias"), "classifiers.bias is missing"),
        (lambda weights: weights.update(extra=torch.ones(1)), "extra has no place"),
        (lambda weights: weights.update({"classifiers.bias": torch.ones(1)}), r"\(1,\), not \(21,"),
    ],
)
def test_weights_that_do_not_fit_are_an_error(tmp_path, change, message):
    method = untrained("pcb_small")
    write_checkpoint(tmp_path / "model.safetensors", method)
    checkpoint = read_checkpoint(tmp_path)
    change(checkpoint.weights)
    with pytest.raises(InputError, match=message):
        load_weights(method, checkpoint)


def test_pickles_and_foreign_or_cut_files_are_refused(tmp_path):
    torch.save({"weight": torch.ones(1)}, tmp_path / "pickle")
    save_file({"weight": torch.ones(1)}, tmp_path / "foreign")
    write_checkpoint(tmp_path / "cut", untrained("pcb_small"))
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:-10])
    for name in ("pickle", "foreign", "cut"):
        with pytest.raises(InputError, match="damaged, or not a"):
            load_method(tmp_path / name)

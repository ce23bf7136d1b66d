import math

import pytest
import torch

from reid_models.checkpoint import read_checkpoint
from reid_models.methods.pcb import PCB, pool_soft_parts
from reid_models.partwise import PartwiseBlock, average_stripes
from reid_models.recipe_file import load_recipe
from reid_models.training.loop import train
from tests.reid_models.toy_crops import changed_weights, make_market, toy_recipe, untrained


def test_stripes_average_their_rows():
    maps = torch.arange(24.0)[:, None].expand(1, 1, 24, 8)
    assert average_stripes(maps, 6).flatten().tolist() == [1.5, 5.5, 9.5, 13.5, 17.5, 21.5]


def test_one_hot_stripe_assignments_make_rpp_equal_pcb():
    maps = torch.randn(2, 5, 24, 8)
    shares = torch.eye(6).repeat_interleave(4, dim=1)[None, :, :, None].expand(2, 6, 24, 8)
    torch.testing.assert_close(pool_soft_parts(maps, shares), average_stripes(maps, 6))


def test_a_zero_part_classifier_makes_every_part_the_global_mean():
    method = untrained("pcb_rpp")
    method.stage = "parts"
    torch.nn.init.zeros_(method.part_classifier.weight)
    maps = torch.randn(2, method.backbone.channels, 24, 8)
    torch.testing.assert_close(method.pool(maps), maps.mean(dim=(2, 3))[:, None].expand(-1, 3, -1))


def test_zero_logits_cost_6_ln_c():
    method = untrained("pcb", "model.stripes=6", identities=7)
    torch.nn.init.zeros_(method.classifiers.weight)
    losses = method.losses({"images": torch.randn(4, 3, 96, 64), "identity": torch.arange(4)})
    assert sum(losses.values()).item() == pytest.approx(6 * math.log(7))


@pytest.mark.parametrize(("descriptor", "width"), [("pooled", 12_288), ("reduced", 1_536)])
def test_the_papers_descriptors_have_unit_parts(descriptor, width):
    recipe = load_recipe("pcb", [f"model.descriptor={descriptor}"])
    with torch.no_grad():
        vector = PCB(recipe, {"identities": 2}, False).eval().describe(torch.randn(1, 3, 96, 32))
    assert vector.shape == (1, width)
    torch.testing.assert_close(vector.view(6, -1).norm(dim=1), torch.ones(6))


def test_unshared_reductions_treat_equal_parts_differently():
    first, second = PartwiseBlock(2, 4, 32).eval()(torch.ones(1, 2, 4))[0]
    assert not first.equal(second)


def test_the_parts_stage_changes_only_the_part_classifier(tmp_path):
    train(toy_recipe("pcb_rpp"), [make_market(tmp_path / "data")], tmp_path / "run")
    pcb, parts, refined = (
        read_checkpoint(tmp_path / f"run/stage-{name}.safetensors").weights
        for name in PCB.stage_names
    )
    assert changed_weights(pcb, parts) == {"part_classifier.weight"}
    moved = {name.split(".")[0] for name in changed_weights(parts, refined)}
    assert moved == {"backbone", "part_classifier", "reduction", "classifiers"}

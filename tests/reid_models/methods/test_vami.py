import itertools

import numpy as np
import pytest
import torch

from reid_models.checkpoint import load_method, read_checkpoint
from reid_models.crops.viewpoints import VIEWPOINTS
from reid_models.methods.vami.attention import (
    AttentionStep,
    attended_views,
    overlap_codes,
    viewpoint_centres,
)
from reid_models.methods.vami.losses import (
    balanced_contrastive,
    contrastive,
    feature_matching,
    known_label_loss,
)
from reid_models.methods.vami.method import VAMI, view_sets
from reid_models.recipe_file import load_recipe
from reid_models.training.loop import train
from tests.reid_models.toy_crops import changed_weights, make_market, toy_recipe
from tracker.errors import InputError

FRONT, REAR, SIDE, FRONT_SIDE, REAR_SIDE = range(5)


def test_overlap_codes():
    codes = overlap_codes(VIEWPOINTS)
    assert codes[FRONT, FRONT_SIDE].tolist() == [1, 0, 0]
    assert codes[FRONT_SIDE, REAR_SIDE].tolist() == [0, 1, 0]
    assert codes[FRONT, REAR].tolist() == [0, 0, 0]
    assert len(codes.flatten(0, 1).unique(dim=0)) == 6


def test_zero_score_weights_attend_evenly():
    step, columns = AttentionStep(4), torch.randn(1, 64, 4)
    torch.nn.init.zeros_(step.score.weight)
    mean = columns.mean(dim=1, keepdim=True)
    attention, context = step(columns, mean, torch.randn(5, 4))
    torch.testing.assert_close(attention, torch.full((1, 5, 64), 1 / 64))
    torch.testing.assert_close(context, mean.expand(1, 5, 4))


def test_the_own_view_keeps_the_whole_map():
    maps = torch.randn(1, 3, 8, 8)
    views = attended_views(maps, torch.full((1, 5, 64), 0.25), torch.tensor([SIDE])).chunk(5, dim=1)
    assert views[SIDE].equal(maps)
    assert views[REAR].equal(maps / 4)


def test_feature_matching_compares_batch_means():
    real = torch.tensor([[0.0], [2]])
    assert feature_matching(real, torch.ones(2, 1)) == 0
    assert feature_matching(real, torch.full((2, 1), 4.0)) == 9


def test_contrastive_loss():
    losses = contrastive(torch.tensor([0.4, 0.4, 1.5]), torch.tensor([True, False, False]), 1)
    assert losses.tolist() == pytest.approx([0.08, 0.18, 0])


@pytest.mark.parametrize(("hard", "negative"), [(False, 0.25), (True, 0.5)])
def test_positive_and_negative_pairs_weigh_the_same(hard, negative):
    vectors = torch.tensor([[1.0, 0], [0, 1], [1, 0]])  # The positive pair costs (√2)² / 2.
    loss = balanced_contrastive(vectors, torch.tensor([0, 0, 1]), 1, hard)
    assert loss.item() == pytest.approx((1 + negative) / 2, abs=1e-4)


def test_a_batch_without_a_label_costs_nothing():
    assert known_label_loss(torch.randn(2, 3), torch.tensor([-1, -1])) == 0


def test_centres_are_named_after_their_members_labels():
    views = np.tile([2, 0, 1], 10)
    features = 10.0 * views[:, None] + np.random.default_rng(0).normal(0, 0.1, (30, 2))
    views[:6] = -1
    assert viewpoint_centres(features, views, 3, seed=0)[:, 0] == pytest.approx(
        [0, 10, 20], abs=0.2
    )


def test_a_missing_view_is_filled_from_the_nearest():
    viewpoints = np.array([FRONT, REAR_SIDE])
    (chosen,) = view_sets([np.arange(2)], viewpoints, np.arange(5), np.random.default_rng(0))
    assert viewpoints[chosen].tolist() == [FRONT, REAR_SIDE, REAR_SIDE, FRONT, REAR_SIDE]


def test_a_vehicle_seen_from_one_side_gives_different_crops():
    viewpoints = np.full(20, FRONT)
    (chosen,) = view_sets([np.arange(20)], viewpoints, np.arange(5), np.random.default_rng(0))
    assert len(set(chosen.tolist())) > 1


def test_the_published_shapes():
    with torch.device("meta"):
        sizes = {"identities": 9, "kinds": 2, "colours": 3, "crops": 1}
        method = VAMI(load_recipe("vami"), sizes, False).eval()
        maps = method.features.to_map(torch.zeros(2, 3, 256, 256))
        multi_view = method.inferring(torch.zeros(2, 1280, 8, 8))
    assert maps.shape == (2, 256, 8, 8)
    assert method.features.to_feature(maps).shape == (2, 1024)
    assert multi_view.shape == (2, 512, 8, 8)
    assert method.discriminator(maps, multi_view).shape == (1, 2, 2048)
    assert list(method.discriminator.heads) == ["identity", "kind", "colour"]


def test_each_stage_trains_only_its_own_networks(tmp_path):
    train(toy_recipe("vami"), [make_market(tmp_path / "data")], tmp_path / "run")
    weights = [
        read_checkpoint(tmp_path / f"run/stage-{name}.safetensors").weights
        for name in VAMI.stage_names
    ]
    moved = [
        {name.split(".")[0] for name in changed_weights(before, after)}
        for before, after in itertools.pairwise(weights)
    ]
    assert moved == [
        {"attention", "crop_views"},
        {"real", "discriminator"},
        {"inferring", "discriminator"},
        {"attention", "inferring", "discriminator"},
    ]


def test_two_views_and_partly_labelled_data_train(tmp_path):
    labels = make_market(tmp_path / "data") / "viewpoints.csv"
    labels.write_text("\n".join(labels.read_text().splitlines()[:2]))
    recipe = toy_recipe("vami", "model.views=[front, rear]", steps=1)
    views = load_method(train(recipe, [labels.parent], tmp_path / "run")).crop_views
    assert views[[0, 3]].tolist() == [0, 1]  # Crops are in the order of their names.
    assert set(views.tolist()) == {0, 1}


def test_vami_asks_for_viewpoint_labels(tmp_path):
    (make_market(tmp_path) / "viewpoints.csv").unlink()
    with pytest.raises(InputError, match="VAMI needs viewpoint labels"):
        VAMI.read_data(toy_recipe("vami"), [tmp_path])

import math

import cv2
import numpy as np
import pytest
import torch

from reid_models.crops.crop import column
from reid_models.methods.fpnn.method import FPNN
from reid_models.methods.fpnn.network import (
    FilterPairingNet,
    FPNNSettings,
    equalised_lab,
    match_patches,
    maxout,
)
from reid_models.methods.fpnn.pairs import PairSettings, negative_ratio, updated_scores
from tests.reid_models.toy_crops import make_market, toy_recipe, untrained


def test_patch_matching_multiplies_every_two_positions():
    assert match_patches(torch.tensor([1, 2]), torch.tensor([3, 4])).tolist() == [[3, 4], [6, 8]]


def test_a_stripe_affects_only_its_own_matrices():
    first, second = torch.randn(2, 1, 4, 20, 9)
    before = match_patches(first, second)
    first[:, :, 7] += 1
    differs = (match_patches(first, second) != before).any(dim=(0, 1, 3, 4))
    assert differs.nonzero().flatten().tolist() == [7]


def test_only_maxouts_winner_gets_gradient():
    channels = torch.tensor([[1.0, 5, 2, 3]], requires_grad=True)
    winner = maxout(channels, 4)
    winner.backward()
    assert winner.item() == 5
    assert channels.grad.tolist() == [[0, 1, 0, 0]]


def test_the_published_shapes_with_a_filter_bank_for_each_camera():
    net = FilterPairingNet(FPNNSettings(), (64, 32))
    assert net.responses(torch.zeros(2, 3, 64, 32), camera=0).shape == (2, 64, 20, 9)
    assert net.decide[0].weight.shape == (128, 2880)
    assert not set(net.banks[0].parameters()) & set(net.banks[1].parameters())


def test_equal_logits_cost_ln_2():
    method = untrained("fpnn")
    for parameter in method.network.decide[-1].parameters():
        torch.nn.init.zeros_(parameter)
    first, second = 255 * torch.rand(2, 2, 3, 22, 16)
    losses = method.losses({"first": first, "second": second, "same": torch.tensor([0, 1])})
    assert losses["pairs"].item() == pytest.approx(math.log(2))


def test_preprocessing_is_opencvs_lab_with_lightness_by_rank():
    rgb = np.array([[[250, 240, 90], [3, 0, 9], [200, 30, 40], [20, 190, 160]]], np.float32)
    lab = equalised_lab(torch.from_numpy(rgb).permute(2, 0, 1)[None])[0, :, 0].T.numpy()
    assert lab[:, 0].tolist() == [100, 25, 50, 75]
    assert lab[:, 1:] == pytest.approx(
        cv2.cvtColor(rgb / 255, cv2.COLOR_RGB2LAB)[0, :, 1:], abs=0.5
    )


def test_balancing_rises_from_one_negative_to_five():
    ratios = [negative_ratio(PairSettings(balancing_epochs=4), epoch) for epoch in range(6)]
    assert ratios == [1, 2, 3, 4, 5, 5]


def test_bootstrapping_averages_selected_scores_and_decays_the_rest():
    scores = updated_scores(torch.full((2,), 0.2), torch.tensor([True, False]), torch.tensor([0.4]))
    assert scores.tolist() == pytest.approx([0.4, 0.198])


def test_bootstrapping_selects_the_negatives_that_look_most_like_matches(tmp_path, monkeypatch):
    recipe = toy_recipe("fpnn")
    pairs, sizes = FPNN.read_data(recipe, [make_market(tmp_path)])
    method = FPNN(recipe, sizes, False)
    monkeypatch.setattr(method, "_scorer", lambda crops: lambda asked: np.float32(asked[:, 0] / 50))
    method.stages(pairs)[1].begin_epoch(0)
    chosen = method.selected.numpy()
    assert method.negative_scores.numpy() == pytest.approx(1 - pairs.pool[:, 0] / 50)
    assert chosen.sum() == 12
    assert pairs.pool[chosen, 0].min() >= pairs.pool[~chosen, 0].max()


def test_five_copies_multiply_the_cross_camera_positives_by_25(tmp_path):
    recipe = toy_recipe("fpnn", "data.positives_per_epoch=null", "data.batch=10")
    pairs, _ = FPNN.read_data(recipe, [make_market(tmp_path, trained=2, shots=3)])
    identities, cameras = (column(pairs.crops, label) for label in ("identity", "camera"))
    assert (cameras[np.concatenate([pairs.positives, pairs.pool])] == [0, 1]).all()
    assert np.diff(identities[pairs.pool]).all()
    rng = np.random.default_rng(0)
    epoch = pairs.balanced_epoch(0, rng)
    labels = torch.cat([epoch.load(number, rng)["same"] for number in range(epoch.batches)])
    assert labels.bincount().tolist() == [4 * 25, 4 * 25]

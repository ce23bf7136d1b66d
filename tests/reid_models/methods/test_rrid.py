import math

import pytest
import torch

from reid_models.losses import margin_loss, pair_loss, triplet_loss
from reid_models.methods.rrid import Fusion, contrastive_pool, rest_of_parts
from tests.reid_models.toy_crops import untrained

ONE_TO_SIX = torch.arange(1.0, 7.0).view(1, 6, 1)
PUBLISHED = ("model.scales=[6, 4, 2]", "model.width=256")


def test_contrastive_pooling_in_both_forms():
    assert [value.item() for value in contrastive_pool(ONE_TO_SIX, "released")] == [6, 3]
    assert [value.item() for value in contrastive_pool(ONE_TO_SIX, "paper")] == [6, -2.5]


def test_the_rest_of_a_part_is_the_mean_of_the_others():
    assert rest_of_parts(ONE_TO_SIX).flatten()[[0, 5]].tolist() == [4, 3]


def test_with_two_parts_the_rest_is_the_other_and_the_contrast_is_the_smaller():
    parts = torch.randn(3, 2, 5)
    torch.testing.assert_close(rest_of_parts(parts), parts.flip(1))
    torch.testing.assert_close(contrastive_pool(parts, "released")[1][:, 0], parts.amin(dim=1))


def test_a_silent_fusion_block_leaves_the_parts_own_feature():
    fusion = Fusion(parts=2, channels=5, width=4, has_context=True)
    inputs = torch.randn(2, 3, 2, 5)
    assert not torch.equal(*fusion(*inputs)[:2])
    torch.nn.init.zeros_(fusion.fuse.norm.weight)
    assert torch.equal(*fusion(*inputs)[:2])


def test_batch_hard_triplet_loss():
    vectors = torch.tensor([0.0, 1, 2, 4], requires_grad=True)
    loss = triplet_loss(vectors.view(4, 1, 1), torch.tensor([0, 0, 1, 1]), margin=1.2)
    assert loss.item() == pytest.approx(0.95)
    assert torch.autograd.grad(loss, vectors)[0].isfinite().all()


def test_zero_logits_cost_90_ln_c():
    method = untrained("rrid", *PUBLISHED, identities=7)
    torch.nn.init.zeros_(method.classifiers.weight)
    losses = method.losses({"images": torch.randn(4, 3, 96, 64), "identity": torch.arange(4) // 2})
    assert losses["identity"].item() == pytest.approx(90 * math.log(7))


@pytest.mark.parametrize(
    ("override", "width", "heads"),
    [
        ("model.global_pooling=gcp", 3840, 45),
        ("model.scales=[6]", 1792, 21),
        ("model.classify=outputs", 3840, 15),
        ("model.global_pooling=gap", 3840, 39),
        ("model.global_pooling=none", 3072, 36),
        ("model.relation=false", 3840, 21),
    ],
)
def test_descriptor_width_and_number_of_heads(override, width, heads):
    method = untrained("rrid", *PUBLISHED, override)
    assert method.describe(torch.randn(2, 3, 96, 64)).shape == (2, width)
    assert len(method.classifiers.weight) == heads


@pytest.mark.parametrize(("pooling", "expected"), [("gap", 3.5), ("gmp", 6), ("gap+gmp", 9.5)])
def test_the_plain_global_poolings(pooling, expected):
    method = untrained("rrid", f"model.global_pooling={pooling}").eval()
    scale, seen = method.scales[0], []
    scale.whole.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    scale(ONE_TO_SIX.expand(1, method.backbone.channels, 6, 1))
    assert seen[0].unique().item() == expected


def test_the_neck_centres_the_descriptor():
    method = untrained("rrid", "model.neck=true")
    vectors = method.describe(torch.randn(6, 3, 96, 64))
    assert vectors.shape == (6, 56)
    assert vectors.mean(dim=0).abs().max() < 1e-4


def test_the_cosine_losses_of_two_identities_at_right_angles():
    vectors, identities = torch.eye(2).repeat_interleave(2, dim=0), torch.arange(4) // 2
    # Scale 24, margin 0.2: the right cosine is 1 and the wrong one 0.
    assert margin_loss(vectors, 3 * torch.eye(2), identities).item() == pytest.approx(0, abs=1e-6)
    assert margin_loss(vectors, torch.eye(2), 1 - identities).item() == pytest.approx(28.8)
    assert pair_loss(vectors, identities).item() == pytest.approx(4 * math.exp(-19.2), rel=1e-2)
    assert pair_loss(vectors, torch.arange(4) % 2).item() == pytest.approx(28.8)


def test_lookalikes_are_the_identities_with_the_nearest_classifiers():
    method = untrained("rrid", "model.lookalikes=1", identities=4)
    with torch.no_grad():
        method.classifiers.weight[..., 3] = 2 * method.classifiers.weight[..., 0]
        method.classifiers.weight[..., 2] = method.classifiers.weight[..., 1]
        method.stages(None)[0].begin_epoch(0)
    assert method.lookalikes.flatten().tolist() == [3, 2, 1, 0]

import pytest
import torch

from reid_models.methods.oim.two_stage_network import TwoStageNetwork, TwoStageSettings
from reid_models.scenes.scene import UNUSABLE, Objects
from reid_models.scenes.tensors import as_batch
from tests.reid_models.scenes import drawn_sets as drawn
from tracker.errors import InputError

TINY = TwoStageSettings(backbone="test_resnet", anchor_sizes=(32,), pooled_side=4, width=8)


def losses(objects):
    torch.manual_seed(0)
    batch = as_batch([(drawn.frame_of([1, 2]), objects)])
    return TwoStageNetwork(TINY, False).losses(batch["images"], batch["sizes"], batch["targets"])


def test_the_papers_shapes():
    with torch.device("meta"):
        network = TwoStageNetwork(TwoStageSettings(), pretrained=False)
        maps = network.trunk(network.stem(torch.empty(1, 3, 608, 800)))
        head = network.proposer.head
        assert maps.shape == (1, 1024, 38, 50)
        assert network.tail(torch.empty(2, 1024, 14, 14)).shape == (2, 2048, 7, 7)
    assert [layer.out_channels for layer in (head.hidden, head.scores, head.offsets)] == [
        512,
        18,
        36,
    ]
    assert (len(network.tail), network.projection.out_features) == (4, 256)


def test_anchors_are_16_pixels_apart_at_any_frame_size():
    network, seen = TwoStageNetwork(TINY, False).eval(), []
    network.proposer.anchor_generator.register_forward_hook(lambda *call: seen.extend(call[2]))
    network(torch.zeros(1, 3, 40, 72))
    assert (seen[0][3] - seen[0][0]).tolist() == [16, 0, 16, 0]


def test_only_people_carry_an_identity_and_at_most_a_quarter_of_regions_do():
    objects = Objects.of([drawn.corners(0), drawn.corners(1)], labels=[1, 0], identities=[4, 7])
    _, vectors, identities = losses(objects)
    assert set(identities.tolist()) == {7, UNUSABLE}
    assert (identities == 7).sum() <= 32
    torch.testing.assert_close(vectors.norm(dim=1), torch.ones(len(identities)))


def test_a_frame_without_people_is_background_unless_it_is_in_doubt():
    assert losses(Objects.of())[0]["class"].item() == pytest.approx(0.69, abs=0.1)
    assert losses(Objects.unknown_except(["vehicle"]))[0]["class"].item() == 0


def test_a_backbone_that_is_no_resnet_is_refused():
    with pytest.raises(InputError, match="not one of the ResNets"):
        TwoStageNetwork(TwoStageSettings(backbone="test_efficientnet"), False)

import pytest
import torch
from torch.nn import functional as F
from torchvision.ops import box_iou

from reid_models.backbone import BackboneSettings
from reid_models.methods.oim.light_loss import assign, detection_losses
from reid_models.methods.oim.light_network import LightNetwork, LightSettings, mean_at
from tracker.errors import InputError

CENTRES = torch.cartesian_prod(torch.arange(4.0, 96, 8), torch.arange(4.0, 96, 8))
GUESSES = torch.cat([CENTRES - 12, CENTRES + 12], dim=1)


def network(name="test_resnet", **settings):
    return LightNetwork(LightSettings(backbone=BackboneSettings(name=name), **settings), False)


def truth(boxes=(), labels=(), doubtful=(), doubtful_labels=()):
    return {
        "boxes": torch.tensor(boxes, dtype=torch.float32).reshape(-1, 4),
        "labels": torch.tensor(labels, dtype=torch.long),
        "doubtful_boxes": torch.tensor(doubtful, dtype=torch.float32).reshape(-1, 4),
        "doubtful_labels": torch.tensor(doubtful_labels, dtype=torch.long),
    }


def assigned(*objects):
    return assign(torch.zeros(len(CENTRES), 2), GUESSES, CENTRES, truth(*objects))


@pytest.mark.parametrize("seed", range(3))
def test_sampling_agrees_with_grid_sample(seed):
    torch.manual_seed(seed)
    maps, points = torch.randn(2, 3, 5, 7), torch.rand(2, 6, 4, 2, 2) * 10 - 2
    grid = ((points + 0.5) / torch.tensor([7, 5]) * 2 - 1).flatten(1, 2)
    expected = F.grid_sample(maps, grid, padding_mode="border", align_corners=False).mean(dim=3)
    torch.testing.assert_close(mean_at(maps, points).flatten(1, 2), expected.mT)


def test_the_cell_that_fits_best_learns_its_overlap():
    scores = assigned([[24, 24, 48, 54]], [1]).scores
    assert CENTRES[scores[:, 1].argmax()].tolist() == [36, 36]
    assert scores.amax(dim=0).tolist() == pytest.approx([0, 24 / 30])


def test_a_box_between_cell_centres_still_gets_a_cell():
    assert assigned([[13, 10, 18, 30]], [0]).scores.count_nonzero() == 1


@pytest.mark.parametrize("seed", range(5))
def test_cells_learn_only_boxes_that_they_lie_in(seed):
    torch.manual_seed(seed)
    corners = torch.rand(6, 2) * 60
    boxes = torch.cat([corners, corners + 9 + torch.rand(6, 2) * 25], dim=1)
    scores, owners, _ = assigned(boxes.tolist(), [0, 1] * 3)
    taught = scores.sum(dim=1) > 0
    assert 6 <= taught.sum() <= 6 * 9
    assert ((owners[:, :2] < CENTRES) & (owners[:, 2:] > CENTRES))[taught].all()
    assert scores.max() <= 1


def test_doubt_excuses_its_own_class_but_not_a_duplicate_of_a_sure_box():
    counted = assigned([[0, 0, 48, 96]], [0], [[0, 0, 80, 96]], [0]).counted
    x = CENTRES[:, 0]
    assert counted[:, 0].tolist() == ((x < 48) | (x > 80)).tolist()
    assert counted[:, 1].all()


def test_it_learns_to_find_a_person_and_a_vehicle():
    torch.manual_seed(0)
    model, images = network(channels=16), torch.zeros(2, 3, 64, 96)
    images[0, 0, 8:56, 10:30], images[0, 1, 30:54, 44:90] = 2, 2
    targets = [truth([[10, 8, 30, 56], [44, 30, 90, 54]], [0, 1]), truth()]
    optimiser = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(90):
        optimiser.zero_grad()
        sum(detection_losses(model.cells(images), targets).values()).backward()
        optimiser.step()
    boxes, scores, _ = model.eval()(images)
    assert box_iou(boxes[0, scores[0].argmax(dim=0)], targets[0]["boxes"]).diag().min() > 0.7
    assert scores[0].amax(dim=0).min() > 0.5 > scores[1].max()


@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet", "test_convnext", "test_vit"])
def test_any_backbone_takes_any_shape(name):
    model = network(name, max_objects=20, width=8).eval()
    for shape, rows in ((64, 160), 20), ((32, 32), 16):
        boxes, scores, vectors = model(torch.randn(2, 3, *shape))
        assert (boxes.shape, scores.shape) == ((2, rows, 4), (2, rows, 2))
        torch.testing.assert_close(vectors.norm(dim=2), torch.ones(2, rows))


def test_a_backbone_of_one_fixed_size_is_refused():
    with pytest.raises(InputError, match="any shape of frame"):
        network("vit_tiny_patch16_224")


def test_a_given_box_is_described_as_a_found_one_is():
    model, image = network().eval(), torch.randn(1, 3, 64, 64)
    boxes, _, vectors = model(image)
    torch.testing.assert_close(model.describe(image, boxes[0, :3]), vectors[0, :3])

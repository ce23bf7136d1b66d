import numpy as np
import torch

from reid_models.teacher import Detr, Teacher
from tests.reid_models.scenes import drawn_sets as drawn
from tests.reid_models.scenes.tiny_detr import write_detr


def test_folding_the_norms_into_bfloat16_keeps_the_backbones_map(tmp_path):
    detr = Detr(write_detr(tmp_path))
    backbone = detr.network.model.backbone
    for name, values in backbone.named_buffers():
        values.uniform_(*((0.5, 1.5) if name.endswith(("weight", "var")) else (-0.3, 0.3)))
    images = torch.randn(1, 3, 64, 96)
    with torch.no_grad():
        expected = backbone.model(images).feature_maps[-1]
        teacher = Teacher(detr, 9000, bfloat16=True)
        [found] = backbone.model(images)
    assert not list(backbone.buffers())
    np.testing.assert_allclose(found, expected, atol=0.05 * expected.abs().max().item())
    assert teacher(drawn.frame_of([1]))[0].label == "vehicle"

import pytest
import torch
from torch import nn

from reid_models.backbone import Backbone, BackboneSettings
from tracker.errors import InputError


def build(name, size=(96, 64), **settings):
    return Backbone(BackboneSettings(name=name, **settings), size, pretrained=False)


def test_resnet50_without_its_last_stride_gives_the_papers_map():
    backbone = build("resnet50", (384, 128), keep_last_resolution=True)
    assert (backbone.channels, backbone.map_size) == (2048, (24, 8))


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize(
    "name", ["test_resnet", "test_efficientnet", "test_convnext", "mobilenetv3_small_050"]
)
def test_keeping_the_last_resolution_doubles_the_map(name):
    assert build(name).map_size == (3, 2)
    assert build(name, keep_last_resolution=True)(torch.zeros(2, 3, 96, 64)).shape[2:] == (6, 4)


def test_a_transformer_is_built_for_the_crop_size():
    assert build("test_vit").map_size == (6, 4)


def test_frozen_layers_end_at_the_first_coarser_map():
    backbone = build("resnet18", frozen_stride=4)
    frozen = set(nn.ModuleList(backbone.frozen).parameters())
    stages = {name.split(".")[1] for name, value in backbone.named_parameters() if value in frozen}
    assert stages == {"conv1", "bn1", "layer1"}


@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet", "mobilenetv3_small_050"])
def test_instance_norm_runs_at_each_stride_asked_for(name):
    backbone = build(name, instance_norm=(4, 8))
    heights = []
    for module in backbone.modules():
        if isinstance(module, nn.InstanceNorm2d):
            module.register_forward_hook(lambda _, __, maps: heights.append(maps.shape[2]))
    backbone(torch.rand(2, 3, 96, 64))
    assert heights == [24, 12]


def test_instance_norm_hides_a_cast_until_its_bypass_is_opened():
    backbone = build("test_resnet", instance_norm=(4,))
    (norm,) = (each for each in backbone.modules() if isinstance(each, nn.InstanceNorm2d))
    maps = torch.randn(2, norm.num_features, 5, 5)
    torch.testing.assert_close(norm(maps + 4), norm(maps))
    nn.init.constant_(norm.bypass, 0.5)
    torch.testing.assert_close(norm(maps + 4), norm(maps) + 2)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("resnet19", {}, "is unknown"),
        ("resnet18.nonsense", {}, "could not be loaded"),
        ("test_vit", {"keep_last_resolution": True}, "no last downsampling"),
        ("test_resnet", {"instance_norm": (3,)}, "no map at stride 3"),
        ("test_resnet", {"without": ("layer9",)}, "no module layer9"),
    ],
)
def test_a_wrong_setting_is_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        build(name, **settings)

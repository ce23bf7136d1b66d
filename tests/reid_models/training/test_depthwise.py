from contextlib import nullcontext

import pytest
import torch
from torch import nn

from reid_models.training.depthwise import FastDepthwise


def output_and_gradients(layer, maps, context):
    with context:
        output = layer(maps)
    slope = torch.linspace(-1, 2, output.numel()).reshape(output.shape)
    return output, *torch.autograd.grad(output, [maps, *layer.parameters()], slope)


@pytest.mark.parametrize("side", [8, 9])
@pytest.mark.parametrize(
    ("kernel", "stride", "padding"),
    [(5, 1, 2), (5, 2, 2), (3, 2, 1), (7, 1, 3), (5, 2, 0), ((3, 4), (2, 1), (0, 1))],
)
def test_gradients_are_pytorchs_own(kernel, stride, padding, side):
    torch.manual_seed(0)
    layer = nn.Conv2d(6, 6, kernel, stride, padding, groups=6)
    maps = torch.randn(2, 6, 10, side, requires_grad=True)
    fast, plain = (output_and_gradients(layer, maps, c) for c in (FastDepthwise(), nullcontext()))
    assert type(fast[0].grad_fn) is not type(plain[0].grad_fn)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "options", [{"groups": 2}, {"groups": 6, "dilation": 2}, {"groups": 6, "padding": "same"}]
)
def test_other_convolutions_are_left_alone(options):
    layer, maps = nn.Conv2d(6, 6, 5, **options), torch.randn(1, 6, 12, 12)
    with FastDepthwise():
        output = layer(maps)
    assert output.equal(layer(maps))
    assert type(output.grad_fn) is type(layer(maps).grad_fn)

"""Faster gradients for depthwise convolutions on a CPU.

oneDNN has a fast weight gradient only for kernels up to three columns wide, and none for the input
of a strided bfloat16 convolution. Its fallbacks take most of a MobileNet's training step.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.grad import conv2d_weight
from torch.overrides import TorchFunctionMode

FAST_COLUMNS = 3
Pair = Sequence[int]


class FastDepthwise(TorchFunctionMode):
    """Inside this context, depthwise `nn.Conv2d` layers get the same gradients sooner."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is torch.conv2d and len(args) == 7 and _is_slow(*args):
            maps, weight, bias, stride, padding = args[:5]
            if torch.is_autocast_enabled("cpu"):
                maps = maps.to(torch.get_autocast_dtype("cpu"))
            output = _Depthwise.apply(maps, weight.to(maps.dtype), stride, padding)
            return output if bias is None else output + bias.to(maps.dtype)[:, None, None]
        return func(*args, **(kwargs or {}))


def _is_slow(
    maps: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Pair,
    padding: Pair | str,
    dilation: Pair,
    groups: int,
) -> bool:
    return (
        maps.device.type == "cpu"
        and maps.ndim == 4
        and maps.shape[1] == len(weight) == groups > 1
        and isinstance(stride, tuple)
        and isinstance(padding, tuple)
        and dilation == (1, 1)
        and (weight.shape[3] > FAST_COLUMNS or stride != (1, 1))
    )


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, weight: Tensor, stride: Pair, padding: Pair) -> Tensor:
        ctx.save_for_backward(maps, weight)
        ctx.layout = stride, padding
        return F.conv2d(maps, weight, None, stride, padding, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        (maps, weight), (for_maps, for_weight) = ctx.saved_tensors, ctx.needs_input_grad[:2]
        slope = slope.contiguous(memory_format=torch.channels_last)
        return (
            _input_gradient(maps, weight, slope, *ctx.layout) if for_maps else None,
            _weight_gradient(maps, weight, slope, *ctx.layout) if for_weight else None,
            None,
            None,
        )


def _input_gradient(
    maps: Tensor, weight: Tensor, slope: Tensor, stride: Pair, padding: Pair
) -> Tensor:
    if stride != (1, 1):
        maps, weight, slope = maps.float(), weight.float(), slope.float()
    layout = (stride, padding, (1, 1), False, (0, 0), len(weight))
    only_input = (True, False, False)
    return torch.ops.aten.convolution_backward(slope, maps, weight, None, *layout, only_input)[0]


def _weight_gradient(
    maps: Tensor, weight: Tensor, slope: Tensor, stride: Pair, padding: Pair
) -> Tensor:
    """A few columns of the kernel at a time, each from the input that those columns see."""
    channels, _, rows, columns = weight.shape
    pieces = []
    for first in range(0, columns, FAST_COLUMNS):
        last = min(first + FAST_COLUMNS, columns)
        seen = F.pad(maps, (padding[1] - first, padding[1] - (columns - last)))
        shape = (channels, 1, rows, last - first)
        pieces.append(conv2d_weight(seen, shape, slope, stride, (padding[0], 0), groups=channels))
    return torch.cat(pieces, dim=3)

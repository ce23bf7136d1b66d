"""Any timm network as a trunk that turns images into one feature map."""

import logging
import math
from dataclasses import dataclass

import timm
import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from reid_models.recipe import Section
from tracker.errors import InputError

# timm warns that the ImageNet classifier has no place in a feature extractor.
logging.getLogger("timm.models._builder").addFilter(
    lambda record: not record.getMessage().startswith("Unexpected keys")
)


class BackboneSettings(Section):
    name: str = "resnet50.tv_in1k"
    pretrained: bool = True
    keep_last_resolution: bool = False
    """Remove the last downsampling, in the main path and the shortcut."""
    frozen_stride: NonNegativeInt = 0
    """Freeze the early layers, whose maps are downsampled by no more than this."""
    instance_norm: tuple[PositiveInt, ...] = ()
    """Normalise each image's own maps at these strides, which removes a camera's cast."""
    without: tuple[str, ...] = ()
    """Modules to leave out, such as MobileNetV3's last 1×1 convolution, `blocks.6`."""


@dataclass(frozen=True, slots=True)
class _Call:
    module: nn.Module
    height: int
    """Of its output, or 0 if that is no feature map."""


class _InstanceNorm(nn.InstanceNorm2d):
    """With a learnt way round it for each channel: a cast is lost, but so is how dark a coat is."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, affine=True)
        self.bypass = nn.Parameter(torch.zeros(channels))

    def forward(self, maps: Tensor) -> Tensor:
        normalised = _in_training_layout(super().forward(maps), self.training)
        return normalised + self.bypass.to(maps.dtype)[:, None, None] * maps


def _in_training_layout(maps: Tensor, training: bool) -> Tensor:
    """Depthwise convolutions train faster in this memory layout."""
    return maps.contiguous(memory_format=torch.channels_last) if training else maps


def create_features(name: str, pretrained: bool, **options: object) -> nn.Module:
    """timm's feature extractor, with one-line errors for a wrong name or a failed download."""
    if ":" not in name and not timm.is_model(name):
        raise InputError(f'backbone "{name}" is unknown; timm.list_models() gives the names')
    try:
        return timm.create_model(name, pretrained=pretrained, features_only=True, **options)  # type: ignore[arg-type]
    except (OSError, RuntimeError) as error:
        raise InputError(f'backbone "{name}" could not be loaded: {error}') from error


class Backbone(nn.Module):
    """(batch, 3, height, width) to (batch, `channels`, *`map_size`)."""

    def __init__(
        self, settings: BackboneSettings, size: tuple[int, int], pretrained: bool, levels: int = 1
    ) -> None:
        super().__init__()
        last = tuple(range(-levels, 0))
        options = {"img_size": size} if _needs_size(settings.name) else {}
        self.layers = create_features(
            settings.name, pretrained and settings.pretrained, out_indices=last, **options
        )
        self._channels_last = getattr(self.layers, "output_fmt", "NCHW") == "NHWC"
        for name in settings.without:
            if name not in dict(self.layers.named_modules()):
                raise InputError(f'backbone "{settings.name}" has no module {name} to leave out')
            self.layers.set_submodule(name, nn.Identity())
        if settings.keep_last_resolution:
            self._remove_last_downsampling(settings.name, size)
        calls, maps = self._probe(size)
        self.channels: int = maps.shape[1]
        self.map_size: tuple[int, int] = (maps.shape[2], maps.shape[3])
        self.frozen = _early_modules(calls, size[0], settings.frozen_stride)
        for stride in settings.instance_norm:
            self._add_instance_norm(settings.name, stride)

    def forward(self, images: Tensor) -> Tensor:
        return self.maps(images)[-1]

    def maps(self, images: Tensor) -> list[Tensor]:
        """The last `levels` maps, finest first."""
        levels = self.layers(_in_training_layout(images, self.training))
        return [maps.permute(0, 3, 1, 2) if self._channels_last else maps for maps in levels]

    def _probe(self, size: tuple[int, int]) -> tuple[list[_Call], Tensor]:
        """Run a blank image: every module in the order that it finishes, and the output."""
        calls: list[_Call] = []

        def note(module: nn.Module, inputs: object, output: object) -> None:
            is_map = isinstance(output, Tensor) and output.ndim == 4 and output.shape[2] > 1
            calls.append(_Call(module, output.shape[2] if is_map else 0))  # type: ignore[attr-defined]

        hooks = [module.register_forward_hook(note) for module in self.layers.modules()]
        try:
            with torch.no_grad():
                maps = self.eval()(torch.zeros(1, 3, *size))
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"the backbone cannot take images of {size}: {error}") from error
        for hook in hooks:
            hook.remove()
        self.train()
        return calls, maps

    def _remove_last_downsampling(self, name: str, size: tuple[int, int]) -> None:
        calls, maps = self._probe(size)
        last = [
            call.module
            for call in calls
            if isinstance(call.module, nn.Conv2d | nn.AvgPool2d | nn.MaxPool2d)
            and call.module.stride in (2, (2, 2))
            and max(call.height, 1) == maps.shape[2]
        ]
        if not last:
            raise InputError(f'backbone "{name}" has no last downsampling to remove')
        for layer in last:
            layer.stride = (1, 1)
            if layer.kernel_size in (2, (2, 2)):  # An even kernel would lose a row and a column.
                if isinstance(layer, nn.Conv2d):
                    layer.padding = "same"
                else:
                    layer.kernel_size = (1, 1)

    def _add_instance_norm(self, name: str, stride: int) -> None:
        stages = {stage["reduction"]: stage for stage in self.layers.feature_info.info}  # type: ignore[union-attr]
        if stride not in stages or self._channels_last:
            raise InputError(f'backbone "{name}" has no map at stride {stride} to normalise')
        place = stages[stride]["module"]
        if place not in dict(self.layers.named_modules()):
            place = place.replace(".", "_")  # timm flattens the stages of some networks.
        norm = _InstanceNorm(stages[stride]["num_chs"])
        self.layers.set_submodule(place, nn.Sequential(self.layers.get_submodule(place), norm))


def _needs_size(name: str) -> bool:
    """Transformers with position tables are built for one image size."""
    return timm.is_model(name) and bool(
        timm.get_pretrained_cfg_value(name.partition(".")[0], "fixed_input_size")
    )


def _early_modules(calls: list[_Call], height: int, stride: int) -> list[nn.Module]:
    """Those that finish before the first map that is downsampled by more than `stride`."""
    if not stride:
        return []
    smallest = math.floor(height / stride) - 1  # Unpadded convolutions lose a row.
    end = next((i for i, call in enumerate(calls) if 0 < call.height < smallest), len(calls))
    return [call.module for call in calls[:end]]

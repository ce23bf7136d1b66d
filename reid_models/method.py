"""What a method declares, so that one loop trains it and one command scores or exports it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from reid_models.backbone import Backbone
from reid_models.protocol import Protocol, Scores
from reid_models.recipe import Recipe
from tracker.inference.metadata import ModelInfo

Batch = dict[str, Any]
"""Tensors, or lists, tuples and dicts of them. The loop moves them to the device."""
Losses = dict[str, Tensor]
"""Named scalars, weights applied. Their sum is minimised, and each one is logged."""
Sizes = dict[str, int]
"""What the training data fixes about a network, such as its number of identities."""

Outputs = Sequence[np.ndarray]

CHECKED_BATCHES = (5, 1)
"""The batch sizes of a graph's examples."""

RecipeT = TypeVar("RecipeT", bound=Recipe)
DataT = TypeVar("DataT")


@dataclass(frozen=True, slots=True)
class Epoch:
    """One pass over the data.

    `load` may run in another process, so it must be picklable, and take all its randomness from
    the generator that it is given. That is what makes a resumed run exact.
    """

    batches: int
    load: Callable[[int, np.random.Generator], Batch]


@dataclass(frozen=True, slots=True)
class Update:
    """One optimiser step: some losses, and the modules that they train."""

    trains: Sequence[nn.Module]
    losses: Callable[[Batch], Losses]


@dataclass(frozen=True, slots=True)
class Stage:
    """A phase of training. Whatever no update trains is frozen, batch statistics included.

    What the hooks work out must be kept in buffers, as they are not run again on resuming. With
    several processes, the first one's state is copied to the rest after `begin` and `begin_epoch`.
    """

    name: str
    updates: Sequence[Update]
    """Run in turn on every batch, each with its own optimiser."""
    epoch: Callable[[int, np.random.Generator], Epoch]
    """Plans an epoch from its number. Every process gets the same generator."""
    frozen: Sequence[nn.Module] = ()
    """Modules inside the trained ones that stay fixed all the same."""
    begin: Callable[[], None] = lambda: None
    begin_epoch: Callable[[int], None] = lambda epoch: None
    """Like `begin`, runs in evaluation mode without gradients."""
    after_step: Callable[[], None] = lambda: None
    """Runs without gradients once the batch's updates are done."""


@dataclass(frozen=True, slots=True)
class Graph:
    """A network as it is exported."""

    module: nn.Module
    info: ModelInfo
    inputs: Mapping[str, Mapping[int, Any]]
    """Each input's name and its free axes, as `torch.export.Dim`s."""
    outputs: Sequence[str]
    examples: Sequence[tuple[Tensor, ...]]
    """The first is traced, so its free axes must be longer than 1. All are checked."""
    suffix: str = ""
    """Added to the file's name, when a method exports more than one graph."""
    export_options: Mapping[str, Any] = field(default_factory=dict)
    """Replace the exporter's arguments to `torch.onnx.export`."""
    comparable: Callable[[Outputs, Outputs], tuple[Outputs, Outputs]] = lambda *sides: sides
    """Given PyTorch's outputs and the file's before the check, such as to pair up their boxes."""


class Method(nn.Module, ABC, Generic[RecipeT, DataT]):
    """A network, with how to train, score and export it."""

    recipe_type: ClassVar[type[Recipe]]
    stage_names: ClassVar[tuple[str, ...]]
    """In order. A recipe gives a schedule for each."""
    data_bound: ClassVar[tuple[str, ...]] = ()
    """Name prefixes of the weights tied to one training set, which fine-tuning starts afresh."""
    finish_bound: ClassVar[tuple[str, ...]] = ()
    """Name prefixes of what `finish` fills in, which further training makes stale."""

    def __init__(self, recipe: RecipeT, sizes: Sizes, pretrained: bool) -> None:
        """`pretrained` is False when a checkpoint will fill the weights: download nothing."""
        super().__init__()
        self.recipe = recipe
        self.sizes = sizes
        self.stage = self.stage_names[0]
        """The stage being trained, or the last one that a loaded checkpoint reached."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @classmethod
    @abstractmethod
    def read_data(cls, recipe: RecipeT, folders: Sequence[Path]) -> tuple[DataT, Sizes]:
        """Read and check the training sets. Resuming is refused if the sizes have changed."""

    @abstractmethod
    def stages(self, data: DataT) -> Sequence[Stage]:
        """One for each of `stage_names`. Called once the network is on its device."""

    def backbone_modules(self) -> Sequence[nn.Module]:
        """What trains at a schedule's `backbone_rate`."""
        return self._backbones()

    def always_frozen(self) -> Sequence[nn.Module]:
        """What no stage trains."""
        return [module for backbone in self._backbones() for module in backbone.frozen]

    @abstractmethod
    def evaluate(self, folder: Path, protocol: Protocol) -> Scores:
        """Score on a data set's test part. Called in evaluation mode without gradients."""

    @abstractmethod
    def graphs(self) -> Sequence[Graph]:
        """What to export. Called in evaluation mode on the CPU."""

    def finish(self, data: DataT) -> None:
        """After the last stage, in evaluation mode: keep in buffers what export needs of `data`."""

    def _backbones(self) -> list[Backbone]:
        return [module for module in self.modules() if isinstance(module, Backbone)]

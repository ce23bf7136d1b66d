"""Checkpoints: safetensors files that hold their own settings, and so cannot hold code."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from reid_models.method import Method, Sizes
from reid_models.methods import method_named
from reid_models.recipe import Recipe
from tracker.errors import InputError
from tracker.yaml_file import validate

HEADER_KEY = "reid_models"
FINAL_NAME = "model.safetensors"
OPTIMISER_PREFIX = "optimiser/"


class Position(BaseModel):
    """How far a stage has got: what to do next."""

    epoch: int = 0
    epoch_step: int = 0
    step: int = 0
    done: bool = False
    processes: int = 1
    scaler: dict[str, Any] = {}


class Header(BaseModel):
    format: Literal[1] = 1
    recipe: dict[str, Any]
    sizes: Sizes
    stage: str
    position: Position | None = None
    slim: bool = False
    """The weights tied to the training set were left out."""


@dataclass(frozen=True, slots=True)
class Checkpoint:
    path: Path
    header: Header
    weights: dict[str, Tensor]
    optimiser: dict[str, Tensor]

    def recipe(self) -> Recipe:
        kind = method_named(str(self.header.recipe.get("method")))
        return validate(kind.recipe_type, self.header.recipe, self.path)


def write_checkpoint(
    path: Path,
    method: Method,
    position: Position | None = None,
    optimiser: Mapping[str, Tensor] | None = None,
) -> None:
    """Replace `path` in one step, so that a kill leaves the old file or the new one."""
    tensors = method.state_dict() | {OPTIMISER_PREFIX + k: v for k, v in (optimiser or {}).items()}
    _write(path, _header(method, position=position), tensors)


def write_slim_checkpoint(path: Path, method: Method) -> None:
    """For handing on: matrices in half precision, and nothing that is tied to the training set."""
    tensors = {
        name: tensor.half() if tensor.is_floating_point() and tensor.ndim > 1 else tensor
        for name, tensor in method.state_dict().items()
        if not name.startswith(method.data_bound)
    }
    header = _header(method, slim=True)
    header.recipe["start_from"] = None  # a path on the trainer's own machine
    _write(path, header, tensors)


def _header(method: Method, position: Position | None = None, slim: bool = False) -> Header:
    recipe = method.recipe.model_dump(mode="json")
    return Header(
        recipe=recipe, sizes=method.sizes, stage=method.stage, position=position, slim=slim
    )


def _write(path: Path, header: Header, tensors: Mapping[str, Tensor]) -> None:
    # Copies, because safetensors refuses tensors that share memory.
    copies = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(save(copies, {HEADER_KEY: header.model_dump_json()}))
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def read_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint, or the final one of a run's folder."""
    if path.is_dir():
        path /= FINAL_NAME
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    try:
        with safe_open(path, "pt") as file:
            header = Header.model_validate_json((file.metadata() or {}).get(HEADER_KEY, ""))
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except (SafetensorError, ValidationError):
        raise InputError(
            f"{path}: damaged, or not a .safetensors checkpoint written by reid_models.train"
        ) from None
    optimiser = {
        name.removeprefix(OPTIMISER_PREFIX): tensors.pop(name)
        for name in names
        if name.startswith(OPTIMISER_PREFIX)
    }
    return Checkpoint(path, header, tensors, optimiser)


def load_weights(method: Method, checkpoint: Checkpoint, skip: tuple[str, ...] = ()) -> None:
    """Fill every weight whose name starts with none of `skip`. Any mismatch is an error."""
    if checkpoint.header.slim:
        skip += method.data_bound
    wanted = {k: v.shape for k, v in method.state_dict().items() if not k.startswith(skip)}
    given = {k: v for k, v in checkpoint.weights.items() if not k.startswith(skip)}
    faults = [f"{name} is missing" for name in wanted if name not in given]
    for name, tensor in given.items():
        if name not in wanted:
            faults.append(f"{name} has no place")
        elif tensor.shape != wanted[name]:
            faults.append(f"{name} is {tuple(tensor.shape)}, not {tuple(wanted[name])}")
    if faults:
        raise InputError(
            f"{checkpoint.path}: {len(faults)} weights do not fit this model: {faults[0]}"
        )
    method.load_state_dict(given, strict=False)


def load_method(path: Path) -> Method:
    """The network in a checkpoint, on the CPU, in evaluation mode."""
    checkpoint = read_checkpoint(path)
    recipe = checkpoint.recipe()
    method = method_named(recipe.method)(recipe, checkpoint.header.sizes, pretrained=False)
    load_weights(method, checkpoint)
    method.stage = checkpoint.header.stage
    return method.eval()

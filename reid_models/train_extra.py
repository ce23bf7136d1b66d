"""Tells a user who installed only the tracker how to get the training packages."""

from collections.abc import Iterator
from contextlib import contextmanager

from tracker.errors import InputError

PACKAGES = {"onnx", "onnxscript", "safetensors", "timm", "torch", "torchvision", "transformers"}


@contextmanager
def train_extra() -> Iterator[None]:
    """Wrap imports that need the `train` extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in PACKAGES:
            raise
        raise InputError(f'{error.name} is not installed; run: pip install ".[train]"') from None

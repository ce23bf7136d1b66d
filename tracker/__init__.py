"""Tracks people and vehicles across cameras."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from tracker.errors import InputError

if TYPE_CHECKING:
    from tracker.host import Event, Seen, Tracker

# onnxruntime otherwise reports to Microsoft. It reads this once, as it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["Event", "InputError", "Seen", "Tracker"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that scoring and training do not import the whole engine.
    if name in __all__:
        return getattr(import_module("tracker.host"), name)
    raise AttributeError(f"module 'tracker' has no attribute '{name}'")

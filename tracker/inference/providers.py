"""Chooses onnxruntime's execution providers for a device."""

import ctypes
import hashlib
import os
import sys
from pathlib import Path
from typing import Any

import onnxruntime as ort

from tracker.errors import InputError
from tracker.inference.metadata import Device

CPU, CUDA, TENSORRT = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Tensorrt"))
_NO_CUDA = (
    "CUDA is not available; it needs an NVIDIA driver and the CUDA libraries "
    '(pip install ".[gpu]"), without the CPU-only onnxruntime package. Or use --device cpu'
)
_NO_TENSORRT = "TensorRT is not available; install its libraries, or use --device cuda"

Provider = tuple[str, dict[str, Any]]


def is_cpu(device: Device) -> bool:
    return device == "cpu" or not _cuda_present()


def providers_for(device: Device, model: Path, half_precision: bool) -> list[Provider]:
    """In order of preference. onnxruntime only warns of one that fails, so call `check` after."""
    if is_cpu(device):
        return [(CPU, {})]
    # The default search times every algorithm for every new shape.
    chosen: list[Provider] = [(CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}), (CPU, {})]
    if device == "tensorrt":
        options = {
            "trt_fp16_enable": half_precision,
            "trt_engine_cache_enable": True,
            "trt_engine_cache_path": str(_engine_folder(model, half_precision)),
        }
        chosen.insert(0, (TENSORRT, options))
    return chosen


def check(device: Device, provider: str) -> None:
    if device in ("cuda", "tensorrt") and provider == CPU:
        raise InputError(f"--device {device}: {_NO_CUDA}")
    if device == "tensorrt" and provider != TENSORRT:
        raise InputError(f"--device tensorrt: {_NO_TENSORRT}")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _engine_folder(model: Path, half_precision: bool) -> Path:
    """onnxruntime does not notice that a cached engine is for other weights or another version."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    name = f"{file_digest(model)[:16]}-{ort.__version__}-fp{16 if half_precision else 32}"
    folder = cache / "multi-camera-tracker" / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder}: {error.strerror}; set XDG_CACHE_HOME to another place"
        ) from None
    return folder


def _cuda_present() -> bool:
    """Whether CUDA is worth trying. If so, loads the libraries that the `gpu` extra installs."""
    if CUDA not in ort.get_available_providers():
        return False
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if driver.cuInit(0) != 0:
        return False
    ort.preload_dlls()
    return True

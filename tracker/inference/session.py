"""Opens an ONNX file on the CPU or on CUDA, and feeds it pictures."""

import ctypes
import sys
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import onnxruntime as ort
from pydantic import ValidationError

from tracker.boxes import Floats, Image
from tracker.errors import InputError
from tracker.inference.metadata import METADATA_KEY, Device, ModelInfo

Shape = tuple[int | None, ...]
"""None stands for a free dimension."""

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_FATAL_ONLY = 4
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_NO_CUDA = (
    "--device cuda: CUDA is not available; it needs an NVIDIA driver and the CUDA libraries "
    '(pip install ".[gpu]"), without the CPU-only onnxruntime package. Or use --device cpu'
)


class Model:
    """One onnxruntime session. Several threads may run it at once."""

    def __init__(self, path: Path, session: ort.InferenceSession) -> None:
        self.path = path
        self.session = session
        self.provider: str = session.get_providers()[0]
        self.properties: dict[str, str] = session.get_modelmeta().custom_metadata_map
        self.inputs = {port.name: _shape(port) for port in session.get_inputs()}
        self.outputs = {port.name: _shape(port) for port in session.get_outputs()}
        self.input_shape: Shape = next(iter(self.inputs.values()), ())

    def declared_info(self, task: str) -> ModelInfo | None:
        """What the file says of itself, if it was exported by this project."""
        if METADATA_KEY not in self.properties:
            return None
        try:
            info = ModelInfo.model_validate_json(self.properties[METADATA_KEY])
        except ValidationError:
            raise InputError(
                f"{self.path}: its metadata is damaged or from a newer release; upgrade the tracker"
            ) from None
        if info.task != task:
            raise InputError(f"{self.path}: this model's task is {info.task}, not {task}")
        return info

    def fixed_size(self) -> tuple[int, int] | None:
        """The input's height and width, unless they are free."""
        height, width = self.input_shape[2:]
        return (height, width) if height and width else None

    def takes_pictures(self) -> bool:
        return (
            len(self.input_shape) == 4
            and self.input_shape[1] in (3, None)
            and self.session.get_inputs()[0].type in _INPUT_TYPES
        )

    def unknown_layout(self, expected: str) -> InputError:
        def spell(ports: dict[str, Shape]) -> str:
            shapes = (f"{name} {list(shape)}" for name, shape in ports.items())
            return ", ".join(shapes).replace("None", "?")

        return InputError(
            f"{self.path}: unknown layout, with inputs {spell(self.inputs)} and outputs "
            f"{spell(self.outputs)}; expected {expected}"
        )

    def run(self, pictures: Sequence[Image], info: ModelInfo) -> list[Floats]:
        """All outputs for BGR pictures of the input's size, padding a fixed batch with blanks."""
        first, *masks = self.session.get_inputs()
        height, width = pictures[0].shape[:2]
        count = self.input_shape[0] or len(pictures)
        batch = np.zeros((count, 3, height, width), np.float32)
        for planes, picture in zip(batch, pictures, strict=False):
            planes[:] = cv2.split(picture)[:: -1 if info.colour == "rgb" else 1]
        batch -= np.array(info.mean, np.float32)[:, None, None]
        batch /= np.array(info.std, np.float32)[:, None, None]
        feed: dict[str, np.ndarray] = {
            first.name: batch.astype(_INPUT_TYPES[first.type], copy=False)
        }
        for mask in masks:  # DETR's pixel_mask: nothing is padded, so every pixel counts
            _, rows, columns = self.inputs[mask.name]
            feed[mask.name] = np.ones((count, rows or height, columns or width), np.int64)
        outputs = self.session.run(None, feed)
        return [output[: len(pictures)].astype(np.float32, copy=False) for output in outputs]


def open_model(path: str | Path, device: Device = "auto", threads: int = 0) -> Model:
    """Load a model. `threads` is the number that one call may use; 0 is one for each core."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    # Spinning threads would take the cores from the other cameras' decoding.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [CUDA, CPU] if device != "cpu" and _cuda_present() else [CPU]
    try:
        session = ort.InferenceSession(path, options, providers=providers)
    except Exception as error:  # onnxruntime's errors share no narrower base
        cause = str(error).rpartition("failed:")[2].strip()
        raise InputError(f"{path}: not an ONNX model that onnxruntime can load: {cause}") from None
    # Otherwise a CUDA failure in mid-run would carry on silently on the CPU.
    session.disable_fallback()
    model = Model(path, session)
    if device == "cuda" and model.provider != CUDA:
        raise InputError(_NO_CUDA)
    return model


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


def _shape(port: ort.NodeArg) -> Shape:
    return tuple(side if isinstance(side, int) and side > 0 else None for side in port.shape)

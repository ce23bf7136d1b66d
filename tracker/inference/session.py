"""Opens an ONNX file on the CPU or on CUDA, and feeds it pictures."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
import onnxruntime as ort
from pydantic import ValidationError

from tracker.boxes import Floats, Image
from tracker.errors import InputError
from tracker.inference import providers
from tracker.inference.batching import Batcher
from tracker.inference.metadata import METADATA_KEY, Device, ModelInfo

if TYPE_CHECKING:
    from tracker.inference.upload import Uploader

Shape = tuple[int | None, ...]
"""None stands for a free dimension."""

GPU_BATCH = 32
_FATAL_ONLY = 4
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class Model:
    """One onnxruntime session. Several threads may run it at once."""

    def __init__(self, path: Path, session: ort.InferenceSession) -> None:
        self.path = path
        self.session = session
        self.provider: str = session.get_providers()[0]
        self.on_gpu = self.provider != providers.CPU
        self.properties: dict[str, str] = session.get_modelmeta().custom_metadata_map
        self.inputs = {port.name: _shape(port) for port in session.get_inputs()}
        self.outputs = {port.name: _shape(port) for port in session.get_outputs()}
        self.input_shape: Shape = next(iter(self.inputs.values()), ())
        self._uploaders: dict[tuple[object, ...], Uploader] = {}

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

    def batcher(self, info: ModelInfo, cpu_batch: int = 1) -> Batcher:
        size = self.input_shape[0] or (GPU_BATCH if self.on_gpu else cpu_batch)
        return Batcher(partial(self.run, info=info), size, shared=self.on_gpu)

    def run(self, pictures: Sequence[Image], info: ModelInfo) -> list[Floats]:
        """All outputs for BGR pictures of the input's size. The batch is padded with blanks: to its
        fixed size, or on a GPU to a power of two, so that kernels are chosen for few shapes."""
        first, *masks = self.session.get_inputs()
        height, width = pictures[0].shape[:2]
        free = 1 << (len(pictures) - 1).bit_length() if self.on_gpu else len(pictures)
        count = self.input_shape[0] or free
        feed: dict[str, np.ndarray] = {}
        for mask in masks:  # DETR's pixel_mask: nothing is padded, so every pixel counts
            _, rows, columns = self.inputs[mask.name]
            feed[mask.name] = np.ones((count, rows or height, columns or width), np.int64)
        if self.on_gpu:
            batch = np.zeros((count, height, width, 3), np.uint8)
            batch[: len(pictures)] = pictures
            outputs = self._uploader(info).run(batch, feed)
        else:
            planes = planes_of(pictures, count, info).astype(_INPUT_TYPES[first.type], copy=False)
            outputs = self.session.run(None, {first.name: planes, **feed})
        return [output[: len(pictures)].astype(np.float32, copy=False) for output in outputs]

    def _uploader(self, info: ModelInfo) -> "Uploader":
        from tracker.inference.upload import Uploader  # onnx is slow to import

        if (key := (info.colour, info.mean, info.std)) not in self._uploaders:
            self._uploaders[key] = Uploader(self.session, info)
        return self._uploaders[key]


def open_model(
    path: str | Path, device: Device = "auto", threads: int = 0, half_precision: bool = False
) -> Model:
    """Load a model. `threads` is the number that one call may use; 0 is one for each core.

    `half_precision` applies on a GPU alone.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    # Spinning threads would take the cores from the other cameras' decoding.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    chosen = providers.providers_for(device, path, half_precision)
    try:
        graph = halved(path) if half_precision and chosen[0][0] == providers.CUDA else path
        session = ort.InferenceSession(graph, options, providers=chosen)
    except Exception as error:  # onnxruntime's errors share no narrower base
        cause = str(error).rpartition("failed:")[2].strip()
        raise InputError(f"{path}: not an ONNX model that onnxruntime can load: {cause}") from None
    # Otherwise a CUDA failure in mid-run would carry on silently on the CPU.
    session.disable_fallback()
    model = Model(path, session)
    providers.check(device, model.provider)
    return model


def halved(path: Path) -> bytes:
    """The model in FP16, with its inputs and outputs as they were."""
    import onnx
    from onnxruntime.transformers.float16 import convert_float_to_float16

    return convert_float_to_float16(onnx.load(path), keep_io_types=True).SerializeToString()


def planes_of(pictures: Sequence[Image], count: int, info: ModelInfo) -> Floats:
    """BGR pictures as a model's input, (count, 3, height, width)."""
    batch = np.zeros((count, 3, *pictures[0].shape[:2]), np.float32)
    for planes, picture in zip(batch, pictures, strict=False):
        channels = cv2.split(picture)[:: -1 if info.colour == "rgb" else 1]
        for plane, channel, mean, std in zip(planes, channels, info.mean, info.std, strict=True):
            cv2.addWeighted(channel, 1 / std, channel, 0, -mean / std, plane, cv2.CV_32F)
    return batch


def _shape(port: ort.NodeArg) -> Shape:
    return tuple(side if isinstance(side, int) and side > 0 else None for side in port.shape)

"""Turns crops into identity vectors."""

from collections.abc import Sequence

import cv2
import numpy as np

from tracker.boxes import Floats, Image
from tracker.inference.metadata import ModelInfo
from tracker.inference.session import CPU, Model

_EXPECTED = "one float input [batch, 3, height, width] and a first output [batch, width]"
_USUAL_SIZE = (256, 128)
# On a CPU a larger batch is no faster, and onnxruntime keeps the memory of its largest one.
_CPU_BATCH, _GPU_BATCH = 1, 32


def normalised(vectors: Floats) -> Floats:
    """Scale to unit length along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class Embedder:
    """A model without metadata is taken to want RGB with ImageNet's mean and deviation."""

    def __init__(self, model: Model) -> None:
        self.model = model
        declared = model.declared_info("embedder")
        if not model.takes_pictures() or len(model.inputs) > 1:
            raise model.unknown_layout(_EXPECTED)
        self.info = declared or ModelInfo(task="embedder")
        self._size = (self.info.input_size or model.fixed_size() or _USUAL_SIZE)[::-1]
        self._batch = model.input_shape[0] or (_CPU_BATCH if model.provider == CPU else _GPU_BATCH)
        trial = model.run([np.zeros((*self._size[::-1], 3), np.uint8)], self.info)[0]
        if trial.ndim < 2 or trial.squeeze().ndim != 1:
            raise model.unknown_layout(_EXPECTED)
        self.width: int = trial.size

    def embed(self, crops: Sequence[Image]) -> Floats:
        """Unit vectors (N, width) for N BGR crops of any size."""
        vectors = np.empty((len(crops), self.width), np.float32)
        for start in range(0, len(crops), self._batch):
            batch = [cv2.resize(crop, self._size) for crop in crops[start : start + self._batch]]
            output = self.model.run(batch, self.info)[0]  # type: ignore[arg-type]
            vectors[start : start + len(batch)] = output.reshape(len(batch), -1)
        return normalised(np.nan_to_num(vectors))

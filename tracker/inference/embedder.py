"""Turns crops into identity vectors."""

from collections.abc import Sequence

import cv2
import numpy as np

from tracker.boxes import Floats, Image
from tracker.inference.metadata import ModelInfo
from tracker.inference.session import Model

_EXPECTED = "one float input [batch, 3, height, width] and a first output [batch, width]"
_PROBES = 12
_SITE_SHARE = 0.25  # what one site's light and backdrop add to all of its vectors
_USUAL_SIZE = (256, 128)
_CPU_BATCH = 8  # a larger one is no faster, and onnxruntime keeps its largest one's memory


def normalised(vectors: Floats) -> Floats:
    """Scale to unit length along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-12)


class Embedder:
    """A model without metadata is taken to want RGB with ImageNet's mean and deviation."""

    def __init__(self, model: Model) -> None:
        self.model = model
        declared = model.declared_info("embedder")
        if not model.takes_pictures() or len(model.inputs) > 1:
            raise model.unknown_layout(_EXPECTED)
        self.info = declared or ModelInfo(task="embedder")
        self._size = (self.info.input_size or model.fixed_size() or _USUAL_SIZE)[::-1]
        self._batcher = model.batcher(self.info, _CPU_BATCH)
        trial = model.run([np.zeros((*self._size[::-1], 3), np.uint8)], self.info)[0]
        if trial.ndim < 2 or trial.squeeze().ndim != 1:
            raise model.unknown_layout(_EXPECTED)
        self.width: int = trial.size

    def stranger_cosine(self) -> float:
        """A first guess at the mean cosine between different objects, before any has been seen.

        On its training data that is the square of the mean vector's length. A model that states
        none is shown a few figures in random clothes.
        """
        if self.info.similarity:
            trained = float(np.square(self.info.similarity.mean_vector).sum())
            return trained + _SITE_SHARE * (1 - trained)
        vectors = self.embed(_random_figures(_PROBES))
        return float((vectors @ vectors.T)[np.triu_indices(_PROBES, 1)].mean())

    def embed(self, crops: Sequence[Image]) -> Floats:
        """Unit vectors (N, width) for N BGR crops of any size."""
        outputs = self._batcher([cv2.resize(crop, self._size) for crop in crops])  # type: ignore[misc]
        vectors = np.array([first for first, *_ in outputs], np.float32).reshape(-1, self.width)
        return normalised(np.nan_to_num(vectors))


def _random_figures(count: int) -> list[Image]:
    random = np.random.default_rng(0)
    figures = np.empty((count, 32, 12, 3), np.uint8)
    for figure in figures:
        ground, head, top, legs = random.integers(0, 256, (4, 3))
        figure[:], figure[1:5, 4:8], figure[5:17, 2:10] = ground, head, top
        figure[17:31, 3:5] = figure[17:31, 7:9] = legs
    return list(figures)

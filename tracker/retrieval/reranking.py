"""Runs an exported SGGNN, which scores a shortlist by how its members also resemble each other."""

from collections.abc import Callable

from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.inference.session import Model

Rerank = Callable[[Floats, Floats], Floats]
"""Probabilities (N,) for a unit vector (width,) and a shortlist of them (N, width)."""


def reranking(model: Model, width: int) -> Rerank:
    if not model.declared_info("reranker"):
        raise InputError(f"{model.path}: not a re-ranker exported by export.to_onnx")
    if model.input_shape[-1] != width:
        raise InputError(
            f"{model.path}: re-ranks vectors of {model.input_shape[-1]} values, "
            f"but the embedder gives {width}"
        )

    def rerank(probe: Floats, shortlist: Floats) -> Floats:
        return model.session.run(None, {"probe": probe[None], "gallery": shortlist[None]})[0][0]

    return rerank

"""Scores ONNX files as the tracker runs them. Needs no PyTorch."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from reid_models.crops.comparing import Compare, by_cosine, by_pairs, in_batches
from reid_models.crops.crop import Crop, Indices
from reid_models.crops.evaluation import evaluate_crops
from reid_models.protocol import Protocol, Scores
from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.inference.embedder import Embedder
from tracker.inference.metadata import METADATA_KEY
from tracker.inference.session import Model
from tracker.retrieval.reranking import reranking


def evaluate_onnx(
    model: Model, folder: Path, protocol: Protocol, reranker: Model | None = None
) -> Scores:
    """A file without our metadata is taken to be an embedder."""
    task = _task_of(model)
    if task == "reranker":
        raise InputError(f"{model.path}: is a re-ranker; give its embedder, and it as --reranker")
    if task == "detector" and not reranker:
        from reid_models.scenes.evaluation import evaluate_detector

        return evaluate_detector(model, folder, protocol)
    if task == "verifier" and not reranker:
        return evaluate_crops(folder, protocol, partial(_by_verifier, model))
    embedder = Embedder(model)
    rerank = reranking(reranker, embedder.width) if reranker and protocol.rerank else None
    return evaluate_crops(folder, protocol, lambda crops: by_cosine(embed(embedder, crops), rerank))


def embed(embedder: Embedder, crops: Sequence[Crop]) -> Floats:
    return in_batches(crops, lambda batch: embedder.embed([crop.read() for crop in batch]))


def _task_of(model: Model) -> str:
    try:
        return json.loads(model.properties[METADATA_KEY])["task"]
    except (KeyError, TypeError, ValueError):
        return "embedder"  # If the metadata is damaged, the embedder says so.


def _by_verifier(model: Model, crops: Sequence[Crop]) -> Compare:
    info = model.declared_info("verifier")
    assert info and info.input_size
    size = info.input_size
    planes = in_batches(crops, lambda batch: np.stack([crop.resized(size) for crop in batch]))
    planes = planes[..., ::-1].transpose(0, 3, 1, 2)

    def score(pairs: Indices) -> Floats:
        first, second = planes[pairs.T].astype(np.float32)
        return model.session.run(None, {"first": first, "second": second})[0]

    return by_pairs(crops, score)

"""The shipped embedders, their re-ranker and the checkpoint belong together."""

from pathlib import Path

import numpy as np
import pytest

import reid_models
from reid_models.checkpoint import load_method
from reid_models.crops.embedder import example_pictures
from reid_models.evaluate import evaluate
from tests.reid_models.toy_crops import make_market
from tracker.inference.embedder import Embedder
from tracker.inference.session import open_model
from tracker.weights import model_path


@pytest.mark.parametrize(
    ("name", "reranker"), [("person", None), ("person", "person_reranker"), ("vehicle", None)]
)
def test_a_built_in_name_is_scored_and_tells_colours_apart(tmp_path, name, reranker):
    scores = evaluate(name, make_market(tmp_path), device="cpu", reranker=reranker)
    assert scores["rank1"] == 100


def test_the_person_checkpoint_gives_the_shipped_vectors():
    method = load_method(Path(reid_models.__file__).with_name("builtin") / "person.safetensors")
    pictures = example_pictures(4, (128, 64), np.random.default_rng(0))
    shipped = Embedder(open_model(model_path("person"), "cpu")).embed(pictures)
    assert shipped.shape == (4, 256)
    assert np.sum(shipped * method.run_on(pictures), axis=1).min() > 0.999

import numpy as np
import pytest

from tests.tracker import toys
from tracker.boxes import crop
from tracker.inference.detector import Detector
from tracker.inference.embedder import Embedder
from tracker.inference.session import halved, open_model
from tracker.weights import model_path

CROPS = [crop(toys.everyone(n), np.array([0, 0, 100 + 40 * n, 240])) for n in range(5)]


def as_if_on_a_gpu(path):
    model = open_model(path, "cpu")
    model.on_gpu = True
    return model


def in_half_precision(path):
    return open_model(path, "cuda", half_precision=True)


def assert_like_the_cpu(opener, tolerance):
    detectors = [Detector(each(model_path("oim"))) for each in (opener, on_the_cpu)]
    found, expected = (each.candidates(toys.everyone(0), 0) for each in detectors)
    assert found.scores.max() == pytest.approx(expected.scores.max(), abs=tolerance)
    best = expected.boxes[expected.scores.argmax()]
    assert np.abs(found.boxes - best).max(axis=1).min() < 100 * tolerance
    for name in ("person", "vehicle"):
        vectors, wanted = (
            Embedder(each(model_path(name))).embed(CROPS) for each in (opener, on_the_cpu)
        )
        assert (vectors * wanted).sum(axis=1) == pytest.approx(1, abs=tolerance)


def on_the_cpu(path):
    return open_model(path, "cpu")


def test_the_gpus_way_of_feeding_gives_the_same_results_on_a_cpu():
    assert_like_the_cpu(as_if_on_a_gpu, 1e-4)


def test_the_built_in_models_keep_their_results_in_half_precision(tmp_path):
    def converted(path):
        (tmp_path / path.name).write_bytes(halved(path))
        return on_the_cpu(tmp_path / path.name)

    assert_like_the_cpu(converted, 0.02)


@pytest.mark.gpu
@pytest.mark.parametrize("opener", [lambda path: open_model(path, "cuda"), in_half_precision])
def test_cuda_gives_the_cpus_results(opener):
    if not open_model(model_path("oim")).on_gpu:
        pytest.skip("CUDA is not available")
    assert_like_the_cpu(opener, 0.02)

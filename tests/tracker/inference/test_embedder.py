import numpy as np
import pytest

from tests.tracker import toys
from tracker.errors import InputError
from tracker.inference.embedder import Embedder
from tracker.inference.session import open_model


@pytest.mark.parametrize("batch", ["N", "1", "2", "16"])
def test_any_number_of_crops_goes_through_a_free_or_fixed_batch(tmp_path, batch):
    embedder = Embedder(open_model(toys.save_embedder(tmp_path / "model.onnx", batch)))
    crops = [np.full((9, 5, 3), colour, np.uint8) for colour in (toys.RED, toys.GREEN, toys.BLUE)]
    assert embedder.embed(crops) == pytest.approx(np.eye(3))
    assert embedder.embed([]).shape == (0, 3)


def test_a_model_of_the_wrong_kind_is_refused(models, tmp_path):
    with pytest.raises(InputError, match="task is detector, not embedder"):
        Embedder(open_model(models["detector"]))
    (tmp_path / "weights.pt").write_bytes(b"PK\x03\x04 not ONNX")
    with pytest.raises(InputError, match=r"weights\.pt: not an ONNX model"):
        open_model(tmp_path / "weights.pt")


def test_cuda_that_cannot_be_had_is_an_error_with_the_cure(models):
    if open_model(models["person"], "auto").on_gpu:
        pytest.skip("this machine has CUDA")
    with pytest.raises(InputError, match=r"pip install .*\[gpu\].*--device cpu"):
        open_model(models["person"], "cuda")

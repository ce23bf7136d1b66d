import pytest
import torch
from torch.export import Dim

from export.onnx_file import MismatchError, write_onnx
from reid_models.method import Graph
from tracker.inference.metadata import ModelInfo


class WrongWhenAlone(torch.nn.Module):
    """Tracing sees only the branch that the first example takes."""

    def __init__(self, alone):
        super().__init__()
        self.alone = alone

    def forward(self, values):
        return self.alone(values) if values.shape[0] == 1 else 2 * values


@pytest.mark.parametrize(
    ("alone", "message"),
    [
        (lambda values: 2.01 * values, "differs from PyTorch's by 0.005"),
        (lambda values: torch.nan * values, "differs from PyTorch's by nan"),
        (lambda values: values[0], r"is \(1, 3\), but \(3,\) in PyTorch"),
    ],
)
def test_a_mismatch_at_batch_1_fails_the_export_and_keeps_the_old_file(tmp_path, alone, message):
    examples = [(torch.ones(5, 3),), (torch.ones(1, 3),)]
    inputs = {"values": {0: Dim("batch")}}
    graph = Graph(WrongWhenAlone(alone), ModelInfo(task="embedder"), inputs, ["out"], examples)
    (tmp_path / "model.onnx").write_text("old")
    with pytest.raises(MismatchError, match=message):
        write_onnx(graph, tmp_path / "model.onnx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

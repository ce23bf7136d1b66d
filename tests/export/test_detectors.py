import numpy as np
import pytest

from export.detectors import detr_graph
from export.onnx_file import write_onnx
from reid_models.teacher import Detr, Teacher
from tests.reid_models.scenes.drawn_sets import frame_of
from tests.reid_models.scenes.tiny_detr import write_detr
from tracker.inference.detector import Detector
from tracker.inference.session import open_model


def test_exported_detr_finds_in_the_tracker_what_the_teacher_finds(tmp_path):
    name, image = write_detr(tmp_path / "detr"), frame_of([1, 2])
    assert write_onnx(detr_graph(name), tmp_path / "detr.onnx") < 1e-3
    found = Detector(open_model(tmp_path / "detr.onnx", "cpu", 1)).candidates(image, 0.5)
    assert found.labels.tolist() == [1] * 5
    assert found.scores == pytest.approx(0.3 + 0.3)
    expected = Teacher(Detr(name))(image)[0]
    assert np.abs(found.boxes - expected[:4]).max(axis=1).min() < 0.1

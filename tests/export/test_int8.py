from pathlib import Path

import cv2
import onnx
import pytest

import reid_models
from export import onnx_file
from export.to_onnx import main as export
from tracker.boxes import iou
from tracker.errors import InputError
from tracker.inference.detector import Detector
from tracker.inference.session import open_model
from tracker.weights import model_path

BUILT_IN = Path(reid_models.__file__).parent / "builtin"
PICTURE = Path(__file__).parents[2] / "docs" / "dashboard.png"


def to_int8(name, folder):
    output = folder / "model.onnx"
    export([str(BUILT_IN / f"{name}.safetensors"), "--output", str(output), "--int8", str(folder)])
    return output


def test_the_detector_in_8_bits_finds_what_it_finds_in_floating_point(tmp_path):
    cv2.imwrite(tmp_path / "frame.png", image := cv2.imread(PICTURE)[100:400, :900])
    paths = to_int8("oim", tmp_path), model_path("oim"), model_path("oim", on_cpu=True)
    new, exact, shipped = (Detector(open_model(path, "cpu")) for path in paths)
    sure = exact.detect(image, 0.6).boxes
    assert len(sure)
    for path, detector in (paths[0], new), (paths[2], shipped):
        assert iou(sure, detector.detect(image, 0.4).boxes).max(axis=1).min() > 0.7
        assert sum(node.op_type == "QLinearConv" for node in onnx.load(path).graph.node) > 50


def test_a_detector_that_loses_too_much_is_not_written(tmp_path, monkeypatch):
    cv2.imwrite(tmp_path / "frame.png", cv2.imread(PICTURE)[100:400, :900])
    monkeypatch.setattr(onnx_file.int8, "share_lost", lambda *_: 0.2)
    with pytest.raises(SystemExit, match="loses 20% of its sure boxes"):
        to_int8("oim", tmp_path)
    assert not (tmp_path / "model.onnx").exists()


def test_an_embedder_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds no pictures"):
        to_int8("oim", tmp_path)
    cv2.imwrite(tmp_path / "frame.png", cv2.imread(PICTURE))
    with pytest.raises(InputError, match="is for detectors"):
        to_int8("person", tmp_path)

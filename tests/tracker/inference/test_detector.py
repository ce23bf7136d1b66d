import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.tracker import toys
from tracker.errors import InputError
from tracker.inference.detector import Detector
from tracker.inference.session import open_model

CELLS = 8 * 8 + 4 * 4 + 2 * 2  # of a 64×64 input
FRAME = np.zeros((64, 128, 3), np.uint8)  # letterboxed at half its size
PERSON, CAR = [16, 8, 48, 56], [80, 16, 112, 48]  # in the frame


def constant_detector(path, outputs, properties=None, shape=(1, 3, 64, 64), names=()):
    values = {f"out{i}": np.float32(output)[None] for i, output in enumerate(outputs)}
    graph = helper.make_graph(
        [
            helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value))
            for name, value in values.items()
        ],
        "constant",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, v.shape) for n, v in values.items()],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    helper.set_model_props(model, properties or {})
    onnx.save(model, path)
    return Detector(open_model(path, "cpu"), names)


def yolox():
    rows = np.zeros((CELLS, 85))
    rows[1 * 8 + 1, [0, 1, 2, 3, 4, 5]] = 1, 1, np.log(2), np.log(3), 1, 0.9  # stride 8
    rows[64 + 3, [0, 1, 4, 7]] = 0, 1, 1, 0.8  # stride 16, the fourth cell of the top row
    return [rows]


def yolov8(classes=80, person=0, car=2):
    columns = np.zeros((4 + classes, CELLS))
    columns[[0, 1, 2, 3, 4 + person], 5] = 16, 16, 16, 24, 0.9
    columns[[0, 1, 2, 3, 4 + person], 6] = 16, 17, 16, 24, 0.6  # suppressed
    columns[[0, 1, 2, 3, 4 + car], 9] = 48, 16, 16, 16, 0.8
    return [columns]


def yolov5():
    rows = np.zeros((3 * CELLS, 85))
    rows[0, [0, 1, 2, 3, 4, 5]] = 16, 16, 16, 24, 1, 0.9
    rows[1, [0, 1, 2, 3, 4, 7]] = 48, 16, 16, 16, 1, 0.8
    return [rows]


def end_to_end():
    return [[[8, 4, 24, 28, 0.9, 0], [40, 8, 56, 24, 0.8, 2], [0, 0, 9, 9, 0.9, 16]]]


def detr(columns):
    logits = np.full((3, columns), -30.0)
    if columns == 92:
        logits[:, -1] = 0
    logits[0, int(columns == 92)], logits[1, 2 + (columns == 92)] = np.log(9), np.log(4)
    return [logits, [[0.25, 0.5, 0.25, 0.75], [0.75, 0.5, 0.25, 0.5], [0.5] * 4]]


@pytest.mark.parametrize(
    ("outputs", "how"),
    [
        (yolox(), {}),
        ([yolov8()[0][:, : CELLS // 2]], {"shape": (1, 3, 32, 64)}),
        (yolov8(2, 1, 0), {"properties": {"names": "{0: 'Truck', 1: 'person'}"}}),
        (yolov8(3, 2, 1), {"names": ["dog", "van", "pedestrian"]}),
        (yolov5(), {}),
        (end_to_end(), {}),
        (detr(92), {"shape": ("n", 3, "h", "w")}),
        (detr(80)[::-1], {}),
    ],
    ids=["yolox", "v8", "v8 named", "v8 listed", "v5", "end to end", "detr", "rt-detr"],
)
def test_each_family_gives_the_same_boxes_in_the_frames_pixels(tmp_path, outputs, how):
    found = constant_detector(tmp_path / "model.onnx", outputs, **how).detect(FRAME)
    assert found.boxes == pytest.approx(np.array([PERSON, CAR]), abs=1e-3)
    assert found.scores == pytest.approx([0.9, 0.8], abs=1e-4)
    assert found.labels.tolist() == [0, 1]


def test_an_unknown_layout_is_refused_with_its_shapes(tmp_path):
    with pytest.raises(InputError, match=r"images \[1, 3, 64, 64\] and outputs out0 \[1, 1000\]"):
        constant_detector(tmp_path / "model.onnx", [np.zeros(1000)])


def test_unnamed_classes_are_asked_for(tmp_path):
    with pytest.raises(InputError, match=r"3 classes.*models\.detector_classes"):
        constant_detector(tmp_path / "model.onnx", yolov8(3))


def test_a_described_model_gets_its_own_colour_order_and_size(models):
    found = Detector(open_model(models["detector"])).detect(toys.everyone(0), labels=["vehicle"])
    assert found.boxes.tolist() == [pytest.approx(toys.walker(7, 165), abs=2)]

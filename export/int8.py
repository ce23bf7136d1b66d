"""Turns a detector's convolutions into 8-bit integer ones, with ranges found on sample frames."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnxruntime import quantization

from reid_models.crops.crop import read_picture
from reid_models.scenes.images import files_in
from tracker.boxes import Image, iou
from tracker.errors import InputError
from tracker.inference.detector import Detector, on_canvas
from tracker.inference.metadata import ModelInfo
from tracker.inference.session import open_model, planes_of
from tracker.sources.folder import IMAGE_SUFFIXES

SAMPLES = 128
_MAP_OPERATORS = ("Conv", "Relu", "Clip", "Add", "Resize")
_CHANNELS_AT_ONCE = 4  # onnxruntime's fast kernel needs a multiple of this, and pictures have three
_SURE_SCORE, _FOUND_SCORE, _SAME_IOU = 0.6, 0.4, 0.7


def sample_frames(folders: Sequence[Path]) -> list[Image]:
    """Evenly spread over the pictures in some folders."""
    paths = [path for folder in folders for path in files_in(folder, IMAGE_SUFFIXES)]
    if not paths:
        raise InputError(f"--int8: {folders[0]} holds no pictures; give some typical frames")
    chosen = np.unique(np.linspace(0, len(paths) - 1, SAMPLES).astype(int))
    return [read_picture(paths[index]) for index in chosen]


def quantise(source: Path, target: Path, info: ModelInfo, frames: Sequence[Image]) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    model = onnx.load(target)
    layers = _map_layers(model.graph)
    if not layers:
        raise InputError("--int8: this network does not begin with a convolution")
    _widen_input(model.graph, layers[0])
    feeds = (
        {model.graph.input[0].name: planes_of([on_canvas(frame, info)[0]], 1, info)}
        for frame in frames
    )
    logging.getLogger().addFilter(lambda record: "pre-processing" not in record.getMessage())
    quantization.quantize_static(
        model,
        target,
        _Feeds(feeds),
        quantization.QuantFormat.QOperator,
        nodes_to_quantize=[layer.name for layer in layers],
        per_channel=True,
        reduce_range=True,  # 8-bit weights overflow on a CPU without VNNI
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": True},  # each frame's extremes, not the worst frame's
    )


def share_lost(reference: Path, quantised: Path, frames: Sequence[Image]) -> float:
    """Of the boxes that the reference is sure of, those that the other does not find."""
    first, second = (Detector(open_model(path, "cpu")) for path in (reference, quantised))
    overlaps = [
        iou(first.detect(frame, _SURE_SCORE).boxes, second.detect(frame, _FOUND_SCORE).boxes)
        for frame in frames
    ]
    best = np.concatenate([each.max(axis=1, initial=0) for each in overlaps])
    if not len(best):
        raise InputError(
            "--int8: the detector finds nothing in these pictures; give typical frames"
        )
    return float((best < _SAME_IOU).mean())


class _Feeds(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterable[dict[str, np.ndarray]]) -> None:
        self._feeds: Iterator[dict[str, np.ndarray]] = iter(feeds)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def _map_layers(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The unbroken run of layers from the picture on. The heads' last convolutions stay in floating
    point, since 256 steps are too coarse for scores and distances."""
    maps, layers = {graph.input[0].name}, []
    for node in graph.node:
        if node.op_type in _MAP_OPERATORS and node.input[0] in maps:
            maps.add(node.output[0])
            layers.append(node)
    read = {name for layer in layers for name in layer.input}
    return [layer for layer in layers if layer.op_type != "Conv" or layer.output[0] in read]


def _widen_input(graph: onnx.GraphProto, first: onnx.NodeProto) -> None:
    """Give the first convolution a blank further channel."""
    (kernel,) = (each for each in graph.initializer if each.name == first.input[1])
    values = numpy_helper.to_array(kernel)
    widths = np.array([(0, 0), (0, -values.shape[1] % _CHANNELS_AT_ONCE), (0, 0), (0, 0)])
    kernel.CopyFrom(numpy_helper.from_array(np.pad(values, widths), kernel.name))
    graph.initializer.append(numpy_helper.from_array(widths.T.ravel(), "blank_channels"))
    inputs, first.input[0] = [first.input[0], "blank_channels"], "widened"
    graph.node.insert(0, onnx.helper.make_node("Pad", inputs, ["widened"], "widen"))
    del graph.value_info[:]  # the noted shapes, of which the kernel's is now wrong

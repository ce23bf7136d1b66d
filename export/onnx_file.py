"""Writes one graph as an ONNX file, but only if the file agrees with PyTorch."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import numpy_helper
from onnxruntime.transformers.float16 import convert_float_to_float16

from export import int8
from reid_models.method import Graph
from tracker.boxes import Image
from tracker.errors import InputError
from tracker.inference.metadata import METADATA_KEY

Precision = Literal["fp32", "fp16", "fp16-weights"]

OPSET = 18
# The largest error allowed in an output, as a share of that output's largest value.
TOLERANCE: dict[Precision, float] = {"fp32": 1e-3, "fp16": 3e-2, "fp16-weights": 3e-2}
MOST_BOXES_LOST = 0.05
# Smaller constants are mostly scales and epsilons, which would save nothing and can underflow.
SMALLEST_HALVED_WEIGHT = 256


class MismatchError(RuntimeError):
    """The exported graph does not compute what the PyTorch network does."""


def write_onnx(graph: Graph, path: Path, precision: Precision = "fp32") -> float:
    """Export, check every example, and only then write `path`. Returns the largest error."""
    graph.module.eval()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        _trace(graph, draft)
        model = onnx.load(draft)
        if precision == "fp16":
            model = convert_float_to_float16(model, keep_io_types=True)
        elif precision == "fp16-weights":
            _store_weights_as_half(model.graph)
        # The exporter notes each node's Python stack, with the paths of whoever exported it.
        for node in model.graph.node:
            del node.metadata_props[:]
            node.ClearField("doc_string")
        onnx.helper.set_model_props(model, {METADATA_KEY: graph.info.model_dump_json()})
        onnx.save(model, draft)
        error = check_against_pytorch(graph, draft, TOLERANCE[precision])
        draft.replace(path)
    return error


def write_int8(graph: Graph, path: Path, frames: Sequence[Image]) -> float:
    """The same for a detector in 8 bits. Returns the share of its sure boxes that this loses."""
    if graph.info.task != "detector":
        raise InputError("--int8: is for detectors; the embedders run no faster in 8 bits")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        exact, draft = Path(scratch, "exact.onnx"), Path(scratch, "draft.onnx")
        write_onnx(graph, exact)
        int8.quantise(exact, draft, graph.info, frames)
        lost = int8.share_lost(exact, draft, frames)
        if lost > MOST_BOXES_LOST:
            raise MismatchError(
                f"{path.name}: in 8 bits it loses {lost:.0%} of its sure boxes, above "
                f"{MOST_BOXES_LOST:.0%}; the file was not written"
            )
        draft.replace(path)
    return lost


def check_against_pytorch(graph: Graph, path: Path, tolerance: float) -> float:
    """The largest relative error over the graph's examples. Raises above `tolerance`."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    worst = 0.0
    for example in graph.examples:
        with torch.no_grad():
            result = graph.module(*example)
        tensors = result if isinstance(result, Sequence) else [result]
        feed = {name: value.numpy() for name, value in zip(graph.inputs, example, strict=True)}
        expected, actual = graph.comparable([t.numpy() for t in tensors], session.run(None, feed))
        for number, (wanted, got) in enumerate(zip(expected, actual, strict=True), start=1):
            place = f"{path.name}: output {number} for an input of {tuple(example[0].shape)}"
            if wanted.shape != got.shape:
                raise MismatchError(f"{place} is {got.shape}, but {wanted.shape} in PyTorch")
            error = float(np.abs(wanted - got).max(initial=0) / np.abs(wanted).max(initial=1e-6))
            if not error <= tolerance:
                raise MismatchError(
                    f"{place} differs from PyTorch's by {error:.2g}, above {tolerance}; "
                    "the file was not written"
                )
            worst = max(worst, error)
    return worst


def _trace(graph: Graph, path: Path) -> None:
    options = {
        "input_names": list(graph.inputs),
        "output_names": list(graph.outputs),
        "opset_version": OPSET,
        "external_data": False,
        "verbose": False,
        "dynamic_shapes": tuple(dict(axes) for axes in graph.inputs.values()),
        **graph.export_options,
    }
    # What the exporter warns of is its own affair: the result is checked by running it.
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(graph.module, graph.examples[0], path, **options)


def _store_weights_as_half(graph: onnx.GraphProto) -> None:
    """Halve the file. onnxruntime casts the weights back once, on loading."""
    for weight in graph.initializer:
        values = numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.size >= SMALLEST_HALVED_WEIGHT:
            name, half = weight.name, f"{weight.name}.half"
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), half))
            cast = onnx.helper.make_node("Cast", [half], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)

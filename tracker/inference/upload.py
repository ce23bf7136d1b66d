"""Feeds a model on a GPU: pictures travel as bytes, a quarter of their size as floats, and are
normalised on the device by a small graph whose output is bound to the model's input."""

from collections.abc import Mapping

import numpy as np
import onnx
import onnx.parser
import onnxruntime as ort

from tracker.inference.metadata import ModelInfo
from tracker.inference.providers import CPU, CUDA

_GRAPH = """
<ir_version: 9, opset_import: ["": 17]>
normalise (uint8[N,H,W,3] pictures) => ({kind}[N,3,H,W] planes)
<int64[3] order = {{{order}}}, float[3,1,1] mean = {{{mean}}}, float[3,1,1] std = {{{std}}}>
{{
    floats = Cast<to = 1>(pictures)
    channels = Transpose<perm = [0, 3, 1, 2]>(floats)
    ordered = Gather<axis = 1>(channels, order)
    centred = Sub(ordered, mean)
    scaled = Div(centred, std)
    planes = Cast<to = {code}>(scaled)
}}"""


class Uploader:
    def __init__(self, session: ort.InferenceSession, info: ModelInfo) -> None:
        self._session, self._input = session, session.get_inputs()[0]
        kind = self._input.type.removeprefix("tensor(").removesuffix(")")
        graph = _GRAPH.format(
            kind=kind,
            code=getattr(onnx.TensorProto, kind.upper()),
            order="2, 1, 0" if info.colour == "rgb" else "0, 1, 2",
            mean=", ".join(f"{value:f}" for value in info.mean),
            std=", ".join(f"{value:f}" for value in info.std),
        )
        self._device, provider = (
            ("cpu", CPU) if session.get_providers()[0] == CPU else ("cuda", CUDA)
        )
        model = onnx.parser.parse_model(graph).SerializeToString()
        self._normalise = ort.InferenceSession(model, providers=[provider])
        self._normalise.disable_fallback()

    def run(self, pictures: np.ndarray, others: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """For BGR bytes (batch, height, width, 3), and the model's further inputs."""
        first, second = self._normalise.io_binding(), self._session.io_binding()
        first.bind_cpu_input("pictures", pictures)
        first.bind_output("planes", self._device)
        self._normalise.run_with_iobinding(first)
        first.synchronize_outputs()  # each session has a stream of its own
        (planes,) = first.get_outputs()
        second.bind_ortvalue_input(self._input.name, planes)
        for name, value in others.items():
            second.bind_cpu_input(name, value)
        for output in self._session.get_outputs():
            second.bind_output(output.name, "cpu")
        self._session.run_with_iobinding(second)
        return second.copy_outputs_to_cpu()

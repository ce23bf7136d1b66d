"""A detector as a graph to export, with examples and a way to compare its unordered rows."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reid_models.method import Graph, Outputs
from tracker.inference.metadata import ModelInfo

ROWS_COMPARED = 0.8
"""Rounding decides near ties in top-k and suppression, so the two sides may keep other rows."""


def detector_graph(
    network: nn.Module, info: ModelInfo, shapes: Sequence[tuple[int, int, int]]
) -> Graph:
    """For any frame size. `shapes` are the examples' batch, height and width; the batch is free
    if the first one's is above 1."""
    axes = {2: "height", 3: "width"} | ({0: "batch"} if shapes[0][0] > 1 else {})
    return Graph(
        network,
        info,
        inputs={"images": dict.fromkeys(axes, torch.export.Dim.DYNAMIC)},
        outputs=["boxes", "scores", "vectors"],
        examples=[(blotches(*shape),) for shape in shapes],
        comparable=paired_rows,
    )


def blotches(batch: int, height: int, width: int) -> Tensor:
    """Noise at several scales, like a photograph's. On white noise, every place scores alike."""
    generator = torch.Generator().manual_seed(0)
    layers = (torch.randn(batch, 3, side, side, generator=generator) for side in (4, 12, 36))
    return (
        sum(
            (F.interpolate(each, (height, width), mode="bilinear") for each in layers),
            torch.zeros(()),
        )
        / 1.5
    )


def paired_rows(expected: Outputs, found: Outputs) -> tuple[Outputs, Outputs]:
    """Outputs (batch, rows, values), with each expected row beside the nearest found one."""
    counts = [outputs[0].shape[1] for outputs in (expected, found)]
    if len(expected[0]) != len(found[0]) or min(counts) < ROWS_COMPARED * max(counts):
        return expected, found
    wanted, got = (
        torch.cat(
            [
                torch.from_numpy(output / np.abs(reference).max(initial=1e-6))
                for output, reference in zip(outputs, expected, strict=True)
            ],
            dim=2,
        )
        for outputs in (expected, found)
    )
    distances, nearest = torch.cdist(wanted, got, p=torch.inf).min(dim=2)
    rows = distances.argsort(dim=1)[:, : int(np.ceil(ROWS_COMPARED * counts[0]))]
    return (
        [np.take_along_axis(each, rows.numpy()[..., None], 1) for each in expected],
        [np.take_along_axis(each, nearest.gather(1, rows).numpy()[..., None], 1) for each in found],
    )

"""DETR as a graph to export: the accurate detector, for tracking on a GPU."""

from dataclasses import replace

from reid_models.method import Graph
from reid_models.methods.oim.graph import detector_graph
from reid_models.teacher import DETR_INFO, Detr


def detr_graph(name: str) -> Graph:
    """One frame at a time, of any shape, so that nothing is ever padded."""
    graph = detector_graph(Detr(name), DETR_INFO, [(1, 256, 352), (1, 416, 224)])
    return replace(graph, outputs=["logits", "boxes"], comparable=lambda *sides: sides)

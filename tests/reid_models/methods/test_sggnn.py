import copy
import math

import pytest
import torch
from torch.nn import functional as F

from reid_models.methods.sggnn.network import (
    GraphSettings,
    PairScorer,
    SimilarityGraph,
    edge_weights,
    pass_messages,
)


def random_graph(alpha=0.9):
    torch.manual_seed(0)
    graph = SimilarityGraph(6, GraphSettings(alpha=alpha)).eval()
    for parameter in graph.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return graph, F.normalize(torch.randn(2, 6)), F.normalize(torch.randn(2, 5, 6), dim=2)


def test_edge_weights_have_a_zero_diagonal_and_rows_that_sum_to_1():
    weights = edge_weights(50 * torch.randn(7, 7))
    assert not weights.diagonal().any()
    torch.testing.assert_close(weights.sum(dim=1), torch.ones(7))


def test_a_node_takes_in_its_neighbours_messages_by_weight():
    logits = torch.zeros(3, 3)
    logits[0, 1] = math.log(3)
    weights = edge_weights(logits)
    assert weights[0].tolist() == pytest.approx([0, 0.75, 0.25])
    updated = pass_messages(torch.ones(3, 1), torch.tensor([[9.0], [2], [4]]), weights, alpha=0.9)
    assert updated[0].item() == pytest.approx(2.35)


@pytest.mark.parametrize(
    ("alpha", "shown", "same"), [(0, 5, True), (0.9, 1, True), (0.9, 5, False)]
)
def test_alpha_0_or_a_lone_node_reproduces_the_baseline(alpha, shown, same):
    graph, probes, gallery = random_graph(alpha)
    scores = [graph(probes, gallery[:, :shown], stage)[0] for stage in ("siamese", "graph")]
    assert torch.allclose(*scores) == same


def test_permuting_the_gallery_permutes_the_scores():
    graph, probes, gallery = random_graph()
    order = torch.tensor([3, 0, 4, 2, 1])
    permuted = graph(probes, gallery[:, order], "graph")[0]
    torch.testing.assert_close(permuted, graph(probes, gallery, "graph")[0][:, order])


@pytest.mark.parametrize("training", [True, False])
def test_the_fast_edge_scores_equal_batch_norm_over_every_pair(training):
    fast = random_graph()[0].edges.train(training)
    plain: PairScorer = copy.deepcopy(fast)
    vectors = torch.randn(3, 20, 6, requires_grad=True)
    first, second = torch.nonzero(~torch.eye(20, dtype=torch.bool)).T
    expected = plain.linear(plain.features(vectors[:, first], vectors[:, second]))[..., 0]
    found = fast.all_pairs(vectors)[:, first, second]
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    slopes = [torch.autograd.grad(scores.sin().mean(), vectors)[0] for scores in (found, expected)]
    torch.testing.assert_close(*slopes)
    torch.testing.assert_close(fast.norm.running_var, plain.norm.running_var, atol=0, rtol=1e-2)


def test_edges_are_supervised_by_the_gallerys_identities():
    graph, probes, gallery = random_graph()
    torch.nn.init.zeros_(graph.edges.linear.weight)
    torch.nn.init.constant_(graph.edges.linear.bias, math.log(3))  # Every edge says 0.75.
    batch = {
        "probes": probes,
        "probe_identity": torch.tensor([0, 1]),
        "gallery": gallery[:1, :3],
        "gallery_identity": torch.tensor([[0, 0, 1]]),
    }
    expected = -(math.log(0.75) + 2 * math.log(0.25)) / 3
    assert graph.losses(batch, "graph")["edges"].item() == pytest.approx(expected)
    assert list(graph.losses(batch, "siamese")) == ["nodes"]


def test_the_graph_stage_starts_from_the_siamese_classifier():
    graph = random_graph()[0]
    graph.stages(graph, None, None)[1].begin()
    assert graph.edges.linear.weight.equal(graph.nodes.linear.weight)

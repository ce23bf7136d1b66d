import numpy as np
import pytest

from tracker.retrieval.metric import close_from, whitening


def test_what_varies_within_an_identity_counts_for_less():
    vectors = np.array([[1, 0, 1], [1, 0, -1], [0, 1, 1], [0, 1, -1]], np.float32)
    metric = whitening(vectors, np.ones(4), np.array([1, 1, 2, 2]), np.zeros(4, int))
    # A variance of 1, against none, each on a floor of 1/6.
    assert np.linalg.norm(metric, axis=1) == pytest.approx([6**0.5, 6**0.5, (6 / 7) ** 0.5], 0.01)


def test_the_bar_rises_with_the_rivals_but_a_regular_visitor_still_clears_it():
    alone, crowd = close_from(np.array([0.7]), 0), close_from(np.linspace(0.7, 0.5, 50), 0)
    assert alone < 0.7 < crowd < close_from(np.full(50, 0.93), 0) < 0.93

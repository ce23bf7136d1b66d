import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reid_models.metrics import average_precision, correct_ranks, retrieval_scores


def test_hit_miss_hit_is_not_interpolated():
    assert average_precision([True, False, True]) == pytest.approx(0.8333, abs=1e-4)


def test_a_ranking_without_hits_scores_nothing():
    assert average_precision([False, False]) == 0


def test_a_tie_goes_to_the_wrong_answer():
    assert correct_ranks(np.ones(2), np.ones(3)).tolist() == [4, 5]


def test_cmc_counts_each_querys_first_hit():
    scores = retrieval_scores([np.array([1, 4]), np.array([5]), np.array([20]), np.array([25])])
    assert scores == pytest.approx(
        {"rank1": 25, "rank5": 50, "rank10": 50, "rank20": 75, "mAP": 100 * 1.04 / 4}
    )


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(-5, 5), st.booleans())))
def test_ranks_agree_with_sorting_the_whole_gallery(answers):
    ranking = sorted(answers, key=lambda answer: (-answer[0], answer[1]))
    expected = [rank for rank, (_, hit) in enumerate(ranking, start=1) if hit]
    correct, wrong = (np.array([s for s, hit in answers if hit == side]) for side in (True, False))
    assert correct_ranks(correct, wrong).tolist() == expected

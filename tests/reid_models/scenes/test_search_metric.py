import numpy as np
import pytest

from reid_models.scenes.scene import Query
from reid_models.scenes.search_metric import Gallery, match_threshold, search_scores
from tests.reid_models.scenes.drawn_sets import detections

HERE, ELSEWHERE = np.array([0.0, 0, 50, 100]), np.array([200.0, 0, 250, 100])


def ranked(frames, targets, gallery=None):
    """Frames are lists of a box and its similarity to the query."""
    found = [
        detections([box for box, _ in frame], vectors=np.reshape([s for _, s in frame], (-1, 1)))
        for frame in frames
    ]
    searched = np.arange(len(frames)) if gallery is None else np.array(gallery)
    query = Query(0, HERE, searched, dict.fromkeys(targets, HERE))
    return Gallery(found).rank(query, np.ones(1))


def test_hit_miss_hit_with_three_targets_scores_five_ninths():
    ranking = ranked([[(HERE, 0.9), (ELSEWHERE, 0.8)], [(HERE, 0.7)], []], targets=[0, 1, 2])
    assert ranking.hits.tolist() == [True, False, True]
    assert ranking.average_precision == pytest.approx(5 / 9)


def test_a_small_target_is_found_at_a_lower_overlap():
    assert match_threshold(np.array([0.0, 0, 10, 20])) == pytest.approx(1 / 3)
    assert match_threshold(HERE) == 0.5


def test_only_the_most_similar_detection_of_a_target_is_correct():
    ranking = ranked([[(HERE, 0.2), (HERE + 3, 0.6)]], targets=[0])
    assert (ranking.order.tolist(), ranking.hits.tolist()) == ([1, 0], [True, False])


def test_frames_outside_the_gallery_take_no_rank():
    assert ranked([[(HERE, 1.0)], [(HERE, 0.1)]], [1], gallery=[1]).average_precision == 1


def test_a_tie_goes_to_the_wrong_answer():
    assert ranked([[(HERE, 0.5), (ELSEWHERE, 0.5)]], [0]).hits.tolist() == [False, True]


def test_a_query_whose_target_is_never_detected_counts_as_zero():
    scores = search_scores([ranked([[]], [0]), ranked([[(HERE, 0.1), (ELSEWHERE, 0.9)]], [0])])
    assert [scores[key] for key in ("rank1", "rank5", "mAP", "recall")] == [0, 50, 25, 50]

from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from tests.tracker.evaluation.made_runs import spoil, track
from tracker.evaluation import timeline_picture
from tracker.evaluation.canvas import to_png, to_svg
from tracker.evaluation.matching import Pair
from tracker.evaluation.metrics import tally
from tracker.evaluation.timeline import Span, Story, Verdict, stories
from tracker.evaluation.timeline_picture import draw_timeline

RIGHT, MISSED, SPLIT, CONFUSED, FALSE = Verdict


def pair(truth, result):
    return Pair(*(np.array(rows, float).reshape(-1, 6) for rows in (truth, result)))


def texts(told):
    root = ElementTree.fromstring(to_svg(draw_timeline(told, "title")))
    return [element.text for element in root.findall("{*}text")]


def test_each_kind_of_error_is_told_apart():
    truth = track(1, range(1, 11)) + track(2, [11, 12, 13, 14, 15, 20], x=50)
    found = track(7, range(1, 7)) + track(8, [9, 10]) + track(9, [11, 12, 13, 20], x=50)
    found += track(7, [14, 15], x=50) + track(5, [3, 4], x=90)
    first = [Span(1, 6, RIGHT, 7), Span(7, 8, MISSED, None), Span(9, 10, SPLIT, 8)]
    second = [Span(11, 13, RIGHT, 9), Span(14, 15, CONFUSED, 7), Span(20, 20, RIGHT, 9)]
    assert stories({"a": pair(truth, found)}, True) == [
        Story(1, 7, {"a": first}),
        Story(2, 9, {"a": second}),
        Story(None, None, {"a": [Span(3, 4, FALSE, 5)]}),
    ]


def test_a_failed_hand_over_is_an_error_only_where_ids_are_shared():
    cameras = {
        "a": pair(track(1, [1, 2]), track(7, [1, 2])),
        "b": pair(track(1, [1]), track(8, [1])),
    }
    assert [story.boxes(SPLIT) for story in stories(cameras, True)] == [1]
    assert [story.paired_id for story in stories(cameras, False)] == [7, 8]


def test_the_right_boxes_are_those_that_idf1_counts():
    truth = np.array([(f, i, i * f % 23, 0, 20, 40) for f in range(1, 90) for i in range(9)], float)
    cameras = {str(seed): Pair(truth, spoil(truth, seed)) for seed in range(2)}
    right = sum(story.boxes(RIGHT) for story in stories(cameras, True))
    assert 100 * right / (2 * len(truth)) == pytest.approx(
        tally(list(cameras.values())).scores(9)["IDR"]
    )


def test_names_are_written_as_text_even_where_nothing_was_found():
    names = ["01", "Eingang Süd", "<a&b>"]
    written = texts(stories(dict.fromkeys(names, pair(track(1, [1]), [])), True))
    assert {*names, "true 1", "0% right", "missed: 3"} <= set(written)


def test_one_wrong_frame_in_an_hour_can_be_seen():
    lane = [Span(1, 45000, RIGHT, 7), Span(45001, 45001, CONFUSED, 8), Span(45002, 90000, RIGHT, 7)]
    canvas = draw_timeline([Story(1, 7, {"a": lane})], "title")
    image = cv2.imdecode(np.frombuffer(to_png(canvas), np.uint8), cv2.IMREAD_COLOR_RGB)
    row = image[next(patch.top for patch in canvas.patches if patch.hint)]
    pale, red = (np.flatnonzero((row == c).all(axis=1)) for c in [(181, 220, 242), (213, 94, 0)])
    assert red.tolist() == [pytest.approx((pale[0] + pale[-1]) / 2, abs=2)]


def test_a_crowd_is_cut_to_the_identities_with_the_most_errors(monkeypatch):
    monkeypatch.setattr(timeline_picture, "MAX_LANES", 2)
    told = [Story(i, None, {"a": [Span(1, n, MISSED, None)]}) for i, n in enumerate([5, 1, 9])]
    written = texts(told)
    assert [words for words in written if words.startswith("true")] == ["true 0", "true 2"]
    assert "2 of 3" in written[0]

import numpy as np
import pytest

from reid_models.scenes.label_file import LabelledBox, LabelledImage
from reid_models.scenes.scene import UNUSABLE, Objects
from reid_models.scenes.teacher_labels import link_tracks, merged


def box(x, score=1.0, label="person", height=80):
    return LabelledBox(x, 0, x + height / 2, height, label, score)


def merge(teacher, given=()):
    record = LabelledImage(image="a", width=640, height=480, teacher=teacher, given=list(given))
    objects = merged(record)
    return list(zip(objects.boxes[:, 0].tolist(), objects.doubtful.tolist(), strict=True))


def test_scores_sort_boxes_into_sure_doubtful_and_none():
    assert merge([box(0, 0.95), box(100, 0.5), box(200, 0.2)]) == [(0, False), (100, True)]


def test_a_given_box_replaces_the_teachers_of_its_class_only():
    teacher = [box(2, 0.99), box(3, 0.98, "vehicle"), box(100, 0.97)]
    assert merge(teacher, [box(0)]) == [(0, False), (3, False), (100, False)]


def test_repeats_are_dropped_but_someone_behind_another_is_kept():
    assert merge([box(0, 0.99), box(2, 0.9), box(10, 0.95), box(12, 0.5)]) == [
        (0, False),
        (10, False),
    ]


def test_a_tiny_box_is_doubtful_whatever_its_score():
    assert merge([box(0, 0.99, height=10)]) == [(0, True)]


def linked(places, seconds=None):
    frames = [Objects.of([box(x)[:4] for x in frame]) for frame in places]
    link_tracks(frames, seconds or [number / 3 for number in range(len(frames))], first=10)
    return [frame.identities.tolist() for frame in frames]


def test_a_track_follows_its_box_whatever_the_order():
    assert linked([[0, 200], [205, 5], [10, 210, 400]]) == [[10, 11], [11, 10], [10, 11, UNUSABLE]]


def test_a_track_ends_where_two_people_meet_or_the_clip_pauses():
    assert linked([[0, 20], [8, 12], [0, 20]]) == [[UNUSABLE] * 2] * 3
    assert linked([[0], [0], [0]], seconds=[0, 0.3, 5]) == [[UNUSABLE]] * 3


@pytest.mark.parametrize("seed", range(10))
def test_no_frame_holds_an_identity_twice(seed):
    rng = np.random.default_rng(seed)
    walks = rng.uniform(0, 400, 8) + rng.normal(0, 4, (12, 8)).cumsum(axis=0)
    frames = linked([frame[rng.random(8) < 0.9] for frame in walks])
    named = [[who for who in frame if who >= 0] for frame in frames]
    assert any(named)
    assert all(len(set(frame)) == len(frame) for frame in named)

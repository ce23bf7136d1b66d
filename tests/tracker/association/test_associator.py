from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulation import EMBEDDER, Simulation, Stay, passers_by
from tracker.association.associator import Associator
from tracker.settings import Settings

METRES = [[0.02, 0, 0], [0, 0.02, 0], [0, 0, 1]]


def associate(stays, until, rate=6, cameras=({}, {}), edit=lambda update: update, **site):
    """Each stay's final IDs, the events, and the associator."""
    named = [{"name": str(index), **keys} for index, keys in enumerate(cameras)]
    settings = Settings.model_validate({"cameras": named, "classes": "person", **site})
    embedders = {} if site.get("models") else {"person": EMBEDDER}
    simulation, associator = Simulation(len(cameras), rate), Associator(settings, embedders)
    assigned, events = {}, []
    for update in simulation.updates(stays, until):
        decisions = associator.take(edit(update))
        assigned |= decisions.assignments
        events += decisions.events
    merged = {event.global_id: event.other_id for event in events if event.kind == "merged"}
    found = defaultdict(set)
    for tracklet, identity in assigned.items():
        while identity in merged:
            identity = merged[identity]
        found[simulation.stays[tracklet]].add(identity)
    return found, events, associator


def test_one_person_alone_in_two_views_gets_one_id():
    found, _, _ = associate([Stay(0, 20, 0, 1), Stay(0, 20, 1, 1)], 25)
    assert len(found) == 2
    assert len(set.union(*found.values())) == 1


def test_two_people_who_are_each_alone_in_a_view_get_two_ids():
    found, _, _ = associate([Stay(0, 20, 0, 1), Stay(0, 20, 1, 2)], 25)
    assert len(set.union(*found.values())) == 2


def test_strangers_stay_apart_where_nobody_returns():
    found, _, _ = associate(passers_by(150, 200, 2), 210, rate=3)
    counts = Counter(identity for ids in found.values() for identity in ids)
    assert len(found) == 150
    assert sum(counts[identity] > 1 for ids in found.values() for identity in ids) <= 4
    assert all(len(ids) == 1 for ids in found.values())


def test_someone_who_returns_after_45_minutes_among_2000_others_gets_their_id_back():
    pairs = [
        (Stay(n, n + 15, 0, 9000 + n), Stay(2715 + n, 2730 + n, n % 2, 9000 + n)) for n in range(5)
    ]
    stays = passers_by(2000, 2700, 2, [stay for pair in pairs for stay in pair])
    found, _, associator = associate(stays, 2745, rate=1)
    assert len(associator.populations["person"].roster) > 1900
    assert all(found[first] == found[again] != {None} for first, again in pairs)


def test_an_identity_is_forgotten_after_remember_and_its_number_is_not_reused():
    first, soon, late = Stay(0, 10, 0, 1), Stay(60, 70, 0, 1), Stay(200, 210, 0, 1)
    found, _, _ = associate([first, soon, late], 215, rate=2, cameras=[{}], remember=100)
    assert (found[first], found[soon], found[late]) == ({1}, {1}, {2})


def test_what_it_holds_does_not_grow_with_time():
    _, _, associator = associate(passers_by(300, 600, 2), 600, rate=1, remember=60)
    people = associator.populations["person"]
    assert associator.last_number > 280
    assert len(people.memory) <= 35
    assert len(associator.identities) <= len(people.tracklets.pieces) < 40


def test_twins_in_one_view_are_two():
    found, _, _ = associate([Stay(0, 10, 0, 1), Stay(1, 11, 0, 1)], 12)
    assert len(set.union(*found.values())) == 2


@pytest.mark.parametrize(("seconds", "count"), [([2, 10], 1), ([30, 60], 2)])
def test_a_trip_faster_than_its_link_is_two_people(seconds, count):
    links = [{"from": "1", "to": "0", "seconds": seconds}]
    found, _, _ = associate([Stay(0, 10, 0, 1), Stay(15, 25, 1, 1)], 26, links=links)
    assert len(set.union(*found.values())) == count


@pytest.mark.parametrize(("ground", "count"), [("", 2), ("elsewhere", 1)])
def test_twins_far_apart_on_one_ground_are_two(ground, count):
    shifted = (np.array(METRES) + np.array([[0, 0, 100], [0] * 3, [0] * 3])).tolist()
    cameras = [{"homography": METRES}, {"homography": shifted, "ground": ground}]
    found, _, _ = associate([Stay(0, 10, 0, 1), Stay(0, 10, 1, 1)], 12, cameras=cameras)
    assert len(set.union(*found.values())) == count


@pytest.mark.parametrize("sign", [1, -1])
def test_without_an_embedder_the_ground_alone_pairs_two_views(sign):
    def in_lanes(update):
        sightings = update.sightings.copy()
        sightings["box"][:, 1::2] = (np.array([[0, 120], [300, 420]]))[: len(sightings)]
        return replace(update, sightings=sightings, views=())

    stays = [Stay(0, 5, camera, visitor) for camera in (0, 1) for visitor in (1, 2)]
    cameras = [{"homography": METRES}, {"homography": (sign * np.array(METRES)).tolist()}]
    found, _, _ = associate(stays, 6, cameras=cameras, edit=in_lanes, models={"person": "none"})
    assert found[stays[0]] == found[stays[2]] != found[stays[1]] == found[stays[3]]


def test_a_match_that_later_evidence_makes_is_published_as_a_merge():
    def blurred_at_first(update):
        if update.camera == 1 and update.seconds < 16:
            return replace(update, views=())
        return update

    first, second = Stay(0, 8, 0, 1), Stay(9, 25, 1, 1)
    found, events, _ = associate([first, second], 26, edit=blurred_at_first)
    assert found[first] == found[second]
    assert [(event.kind, {event.global_id, event.other_id}) for event in events] == [
        ("merged", {1, 2})
    ]


def test_a_match_that_proves_impossible_is_published_as_a_split():
    original, twin, again = Stay(0, 8, 0, 1), Stay(10, 25, 0, 1), Stay(15, 25, 0, 1)

    def overlapping(update):  # the original's motion shows that it was `again` who came back
        if update.seconds == 15:
            new = int(update.sightings["tracklet"].max())
            return replace(update, follows=((new, 2000, 20.0),))
        return update

    found, events, _ = associate([original, twin, again], 26, cameras=[{}], edit=overlapping)
    assert found[original] == found[again] != found[twin]
    assert "split" in [event.kind for event in events]

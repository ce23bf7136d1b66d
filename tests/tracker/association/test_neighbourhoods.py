"""The large site's way of solving, on sites small enough to be quick."""

from collections import Counter

import pytest

from benchmarks import scale
from benchmarks.simulation import EMBEDDER, Simulation, Stay, wanderers
from tests.tracker.association.test_associator import associate
from tracker.association import population
from tracker.association.associator import Associator


@pytest.fixture(autouse=True)
def always_a_crowd(monkeypatch):
    monkeypatch.setattr(population, "_MAX_WHOLE_TRACKLETS", 0)


@pytest.mark.parametrize("links", [True, False])
def test_visitors_keep_their_ids_from_camera_to_camera(tmp_path, links):
    settings = scale.grid_site(16, links, calibrated=False, published=False)
    assert scale.measure(tmp_path / "run", settings, in_view=3, seconds=45)["IDF1"] > 97


def test_no_id_is_ever_twice_in_a_view_and_the_roster_matches_the_tracklets():
    settings = scale.grid_site(4, links=True, calibrated=True, published=False)
    associator = Associator(settings, {"person": EMBEDDER})
    people = associator.populations["person"]
    for update in Simulation(4, rate=3).updates(wanderers(4, 5, 50), 50):
        associator.take(update)
        shown = [associator.identities.get(t) for t in update.sightings["tracklet"].tolist()]
        assert max(Counter(filter(None, shown)).values(), default=1) == 1
        pieces = people.tracklets.pieces
        listed = {p.tracklet: key for key, own in people.roster.members.items() for p in own}
        assert listed == {key: p.identity for key, p in pieces.items() if p.identity}
        assert listed == {key: each for key, each in associator.identities.items() if each}
    assert all(people.roster.group(each) for each in people.memory.gallery.rows["identity"])


def test_a_trip_that_no_link_lists_is_still_found_on_a_large_site():
    links = [{"from": str(n), "to": str(n + 1), "seconds": [2, 10]} for n in range(29)]
    trip = Stay(0, 10, 0, 1), Stay(14, 24, 20, 1)
    others = [Stay(0, 25, camera, 10 + 30 * n + camera) for camera in (0, 20) for n in range(4)]
    found, _, _ = associate(sorted([*trip, *others]), 25, 3, [{}] * 30, links=links)
    assert found[trip[0]] == found[trip[1]]
    assert len(set.union(*found.values())) == 9


def test_idf1_counts_the_best_pairing_of_visitors_and_ids():
    shared = Counter({(1, 7): 6, (1, 8): 2, (2, 7): 5, (2, None): 3})
    assert scale.idf1(shared) == pytest.approx(200 * (2 + 5) / (16 + 13))

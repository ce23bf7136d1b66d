from dataclasses import replace

from benchmarks.simulation import EMBEDDER, Simulation, Stay, passers_by
from tests.tracker.store.simulated import ids_of, open_site, play, query

BEFORE, AFTER, STRANGER = Stay(5, 15, 0, 900), Stay(70, 80, 1, 900), Stay(65, 75, 0, 901)


def restart(path, **changes):
    simulation = Simulation(2, rate=3)
    with open_site(path) as site:
        play(site, simulation, simulation.updates(passers_by(20, 40, 2, [BEFORE]), 50))
    earlier = {identity for (identity,) in query(path, "SELECT global_id FROM assignments")}
    with open_site(path, **changes) as site:
        play(site, simulation, simulation.updates([STRANGER, AFTER], 85, since=60))
    return [ids_of(path, simulation, stay) for stay in (BEFORE, AFTER, STRANGER)], earlier


def test_someone_seen_before_keeps_their_id_and_no_number_is_reused(tmp_path):
    (before, after, stranger), earlier = restart(tmp_path)
    assert before == after != {None}
    assert min(stranger) > max(earlier)
    kinds = query(tmp_path, "SELECT kind, from_camera FROM events WHERE global_id = ?", *after)
    assert kinds == [("appeared", None), ("left", None), ("handed_off", "gate"), ("left", None)]


def test_another_embedders_vectors_are_never_compared(tmp_path):
    (_, after, _), earlier = restart(tmp_path, embedder=replace(EMBEDDER, sha256="another"))
    assert min(after) > max(earlier)
    assert query(tmp_path, "SELECT count(DISTINCT embedder) FROM vectors") == [(2,)]


def test_cameras_may_be_added_and_reordered(tmp_path):
    (before, after, _), _ = restart(tmp_path, names=("yard", "gate"))
    assert before == after
    names = "SELECT DISTINCT name FROM tracklets JOIN cameras ON camera = cameras.id"
    assert query(tmp_path, f"{names} WHERE global_id = ?", *after) == [("gate",)]


def test_twins_who_were_seen_together_stay_two(tmp_path):
    simulation, twins = Simulation(2, rate=3), [Stay(0, 10, 0, 900), Stay(1, 10, 0, 900)]
    again = Stay(60, 70, 0, 900)
    with open_site(tmp_path) as site:
        play(site, simulation, simulation.updates(passers_by(40, 40, 2, twins), 50))
    with open_site(tmp_path) as site:
        play(site, simulation, simulation.updates([again], 72, since=60))
    first, second, back = (ids_of(tmp_path, simulation, stay) for stay in (*twins, again))
    assert first != second
    assert back in (first, second)

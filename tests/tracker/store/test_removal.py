import json
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from benchmarks.simulation import Simulation, Stay, passers_by
from tests.tracker import toys
from tests.tracker.store.simulated import all_bytes, ids_of, mark, open_site, play, query
from tracker.outputs.folder import RunFolder
from tracker.store.erasure import erase_identity

TARGET = Stay(3, 50, 0, 900)


def vectors_of(path, identity):
    sql = "SELECT vector FROM vectors JOIN tracklets ON id = tracklet WHERE global_id = ?"
    return [vector for (vector,) in query(path, sql, identity)]


def assert_gone(path, identity, vectors):
    content = all_bytes(path)
    assert mark(900) not in content
    assert vectors
    assert not any(vector[:64] in content or vector[-64:] in content for vector in vectors)
    assert mark(1) in content
    for table in ("tracklets", "assignments", "events"):
        assert not query(path, f"SELECT * FROM {table} WHERE global_id = ?", identity)
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


def test_the_command_erases_every_byte_and_names_what_it_left(tmp_path):
    simulation = Simulation(2, rate=3)
    with open_site(tmp_path) as site:
        play(site, simulation, simulation.updates(passers_by(40, 60, 2, [TARGET]), 70))
    (identity,) = ids_of(tmp_path, simulation, TARGET)
    vectors = vectors_of(tmp_path, identity)
    others = query(tmp_path, "SELECT * FROM tracklets WHERE global_id != ?", identity)
    done = toys.run("erase", "--run", tmp_path, "--id", identity)
    assert done.returncode == 0
    assert_gone(tmp_path, identity, vectors)
    assert query(tmp_path, "SELECT * FROM tracklets WHERE global_id NOTNULL") == others
    assert all(str(tmp_path / name) in done.stdout for name in ("mot", "mot-live", "events"))
    refused = toys.run("erase", "--run", tmp_path, "--id", 10**30)
    assert (refused.returncode, "has no identity" in refused.stderr) == (2, True)


@pytest.mark.parametrize("seconds", [49, 100])
def test_a_running_site_erases_and_forgets(tmp_path, seconds):
    """In view, or long gone."""
    simulation, again = Simulation(2, rate=3), Stay(10_000, 10_010, 0, 900)
    updates = simulation.updates(passers_by(20, 60, 2, [TARGET]), 9000)
    with open_site(tmp_path, remember="1d") as site, ThreadPoolExecutor() as pool:
        play(site, simulation, islice(updates, 6 * seconds))
        (identity,) = ids_of(tmp_path, simulation, TARGET)
        vectors = vectors_of(tmp_path, identity)
        erasing = pool.submit(erase_identity, RunFolder(tmp_path), identity)
        while not site.record.store.rewriting and not erasing.done():
            site.attend()
        play(site, simulation, islice(updates, 60))
        assert erasing.result() == (identity, 8)
        play(site, simulation, islice(updates, 60))
        assert_gone(tmp_path, identity, vectors)
        play(site, simulation, simulation.updates([again], 10_012, since=10_000))
    assert ids_of(tmp_path, simulation, again) == {site.associator.last_number}


@pytest.mark.parametrize("retention", [None, 60])
def test_only_a_retention_removes_what_is_old(tmp_path, retention):
    simulation = Simulation(2, rate=1)
    with open_site(tmp_path, retention=retention) as site:
        play(site, simulation, simulation.updates(passers_by(60, 300, 2), 300))
    files = sorted((tmp_path / "events").iterdir())
    oldest = [
        json.loads(files[0].read_text().partition("\n")[0])["seconds"],
        *query(
            tmp_path,
            "SELECT (SELECT min(start_seconds) FROM boxes),"
            " (SELECT min(start_seconds) FROM frames),"
            " (SELECT min(seconds) FROM events), (SELECT min(seconds) FROM assignments)",
        )[0],
    ]
    assert all((210 < each < 246) if retention else each < 5 for each in oldest)
    assert (mark(1) in all_bytes(tmp_path)) == (retention is None)
    assert mark(58) in all_bytes(tmp_path)
    assert not query(tmp_path, "PRAGMA foreign_key_check")

import json
import shutil
from itertools import islice

import pytest

from benchmarks.simulation import Simulation, Stay
from tests.tracker import toys
from tests.tracker.store.simulated import ids_of, meanwhile, open_site, play, query
from tracker.errors import InputError
from tracker.outputs.folder import RunFolder
from tracker.store.correcting import merge_identities, split_off

A_SECOND = 2 * 3  # updates, from two cameras


def tracklets_of(simulation, stay):
    return [tracklet for tracklet, own in simulation.stays.items() if own == stay]


@pytest.mark.parametrize("seconds", [28, 90])
def test_strangers_that_an_operator_merges_stay_one(tmp_path, seconds):
    """While the second is in view, or when both have left the window."""
    first, second, again = Stay(0, 10, 0, 1), Stay(20, 40, 0, 2), Stay(100, 110, 0, 2)
    simulation = Simulation(2, rate=3)
    updates = simulation.updates([first, second, again], 115)
    with open_site(tmp_path) as site:
        play(site, simulation, islice(updates, seconds * A_SECOND))
        assert ids_of(tmp_path, simulation, second) == {2}
        assert meanwhile(site, merge_identities, 2, 1) == 1
        play(site, simulation, updates)
    assert [ids_of(tmp_path, simulation, stay) for stay in (first, second, again)] == [{1}] * 3


@pytest.mark.parametrize("seconds", [28, 90])
@pytest.mark.parametrize("restart", [False, True])
def test_twins_that_an_operator_splits_stay_two(tmp_path, seconds, restart):
    first, twin, again = Stay(0, 10, 0, 1), Stay(20, 40, 0, 1), Stay(100, 110, 0, 1)
    simulation = Simulation(2, rate=3)
    updates = simulation.updates([first, twin, again], 115)
    with open_site(tmp_path) as site:
        play(site, simulation, islice(updates, seconds * A_SECOND))
        assert ids_of(tmp_path, simulation, twin) == {1}
        assert meanwhile(site, split_off, tracklets_of(simulation, twin)) == 2
        play(site, simulation, islice(updates, (95 - seconds) * A_SECOND if restart else None))
    with open_site(tmp_path) as site:
        play(site, simulation, updates)
    assert (ids_of(tmp_path, simulation, first), ids_of(tmp_path, simulation, twin)) == ({1}, {2})
    assert ids_of(tmp_path, simulation, again) in ({1}, {2})


def test_a_merge_undoes_a_split(tmp_path):
    first, second = Stay(0, 10, 0, 1), Stay(20, 60, 0, 1)
    simulation = Simulation(2, rate=3)
    updates = simulation.updates([first, second], 100)
    with open_site(tmp_path) as site:
        play(site, simulation, islice(updates, 28 * A_SECOND))
        fresh = meanwhile(site, split_off, tracklets_of(simulation, second))
        meanwhile(site, merge_identities, fresh, 1)
        with pytest.raises(InputError, match="one identity already"):
            meanwhile(site, merge_identities, 1, fresh)
        play(site, simulation, updates)
    assert query(tmp_path, "SELECT DISTINCT global_id FROM tracklets") == [(1,)]


def test_correcting_a_finished_run_brings_its_files_up_to_date(two_views_run, tmp_path):
    run = shutil.copytree(two_views_run, tmp_path / "run")
    lobby = [tracklet for (tracklet,) in query(run, "SELECT id FROM tracklets WHERE camera = 2")]
    done = toys.run("correct", "--run", run, "--split", *lobby)
    assert done.stdout == "Split off as identity 4\n"
    assert toys.ids(run, "lobby") == {4}
    assert json.loads((run / "summary.json").read_text())["identities"]["person"] == 3
    last = json.loads(max((run / "events").iterdir()).read_text().splitlines()[-1])
    assert (last["kind"], last["other_id"], last["detail"]) == ("split", 4, "operator")


def test_a_correction_that_makes_no_sense_changes_nothing(two_views_run, tmp_path):
    run = shutil.copytree(two_views_run, tmp_path / "run")
    before = query(run, "SELECT id, global_id, label FROM tracklets")
    numbers = {label: identity for _, identity, label in before}
    vehicle = [tracklet for tracklet, _, label in before if label == "vehicle"]
    for change, arguments, cause in (
        (merge_identities, (numbers["person"], numbers["vehicle"]), "is a vehicle"),
        (merge_identities, (10**30, 1), "has no identity"),
        (split_off, (vehicle,), "nothing would be left"),
        (split_off, ([row[0] for row in before],), "should belong to one identity"),
        (split_off, ([10**30],), "no identity has the tracklet"),
    ):
        with pytest.raises(InputError, match=cause):
            change(RunFolder(run), *arguments)
    assert query(run, "SELECT id, global_id, label FROM tracklets") == before

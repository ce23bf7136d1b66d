import csv
import io
from contextlib import closing

import pytest

from benchmarks.simulation import Simulation, Stay
from tests.tracker import toys
from tests.tracker.store.simulated import open_site, play
from tracker.counting.tables import count
from tracker.errors import InputError
from tracker.review.selection import Selection
from tracker.store.catalog import Catalog
from tracker.store.reader import StoreReader

GATE, LOBBY = "=gate()", 'lobby, "é"'
STAYS = [
    *(Stay(0, 10, 0, 1), Stay(20, 40, 1, 1), Stay(70, 80, 0, 1)),
    *(Stay(5, 25, 0, 2), Stay(45, 55, 1, 2)),
    Stay(62, 92, 1, 3),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path, simulation = tmp_path_factory.mktemp("counted"), Simulation(2, rate=2)
    with open_site(path, (GATE, LOBBY), association={"caution": -3}) as site:
        play(site, simulation, simulation.updates(sorted(STAYS), 119))
    return path


def counted(run, interval=None, **selection):
    with closing(StoreReader(run / "tracks.db", steady=True)) as store:
        return count(store, Catalog(), Selection.read(store, **selection), interval)


def values(rows):
    return [tuple(dict(row).values())[1:] for row in rows]


def test_visitors_dwell_and_flows(run):
    counts = counted(run, "30s")
    assert values(counts.totals) == [(3, 50)]
    assert values(counts.cameras) == [(GATE, 2, 3, 10, 13.333, 20), (LOBBY, 3, 3, 20, 20, 30)]
    assert values(counts.flows) == [(GATE, LOBBY, 2, 15, 10, 20), (LOBBY, GATE, 1, 30, 30, 30)]
    assert [row.visitors for row in counts.intervals] == [2, 2, 2, 1]


def test_a_selection_cuts_visits_to_its_time_and_camera(run):
    counts = counted(run, camera=LOBBY, since="30", until="1m10s")
    assert values(counts.cameras) == [(LOBBY, 3, 3, 10, 9.333, 10)]
    assert values(counted(run, since="1h").totals) == [(0, None)]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"camera": "roof"}, "unknown camera"),
        ({"since": "14:30"}, "is not a time"),
        ({"since": "2026-05-17 14:30"}, "has no date"),
        ({"since": "9", "until": "3"}, "should not be before"),
        ({"interval": "0"}, "should be from 1"),
    ],
)
def test_a_wrong_selection_is_explained(run, keys, cause):
    with pytest.raises(InputError, match=cause):
        counted(run, **keys)


def test_names_stay_text_in_a_spreadsheet(run):
    text = toys.run("count", "--run", run, "--csv", "flows", encoding="utf-8-sig").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["from_camera"], row["trips"]) for row in rows] == [("'=gate()", "2"), (LOBBY, "1")]

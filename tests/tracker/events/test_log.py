import json

from benchmarks.simulation import Simulation, passers_by
from tests.tracker.store.simulated import open_site, play, query
from tracker.events import log


def logged(path):
    files = sorted((path / "events").iterdir())
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def test_rotated_files_hold_each_event_once_even_after_a_cut_line(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_FILE_BYTES", 2000)
    simulation = Simulation(2, rate=2)
    with open_site(tmp_path) as site:
        play(site, simulation, simulation.updates(passers_by(20, 40, 2), 60))
    whole = logged(tmp_path)
    *_, last = files = sorted((tmp_path / "events").iterdir())
    last.write_bytes(last.read_bytes()[:-30])
    with open_site(tmp_path):
        pass
    assert len(files) > 2
    assert logged(tmp_path) == whole
    assert [(event["sequence"],) for event in whole] == query(
        tmp_path, "SELECT sequence FROM events ORDER BY 1"
    )
    kinds = [event["kind"] for event in whole]
    assert kinds.count("appeared") + kinds.count("handed_off") == kinds.count("left") > 0


def test_a_run_tells_who_appeared_was_handed_off_and_left(two_views_run):
    events = logged(two_views_run)
    (handed,) = [event for event in events if event["kind"] == "handed_off"]
    assert (handed["camera"], handed["from_camera"], handed["class"]) == ("lobby", "gate", "person")
    assert 10 <= handed["seconds"] < 13
    assert sum(event["kind"] == "appeared" for event in events) == 3
    assert sum(event["kind"] == "left" for event in events) == 4

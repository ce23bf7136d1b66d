import json
import resource
import sqlite3
import stat
from contextlib import closing
from functools import partial

import pytest

from benchmarks.endurance import periods
from tests.tracker import toys
from tests.tracker.store.simulated import query
from tracker import Tracker
from tracker.errors import InputError
from tracker.settings import Settings
from tracker.store.reader import StoreReader


def test_a_newer_format_and_another_programs_file_are_refused(two_views_run, tmp_path):
    (tmp_path / "tracks.db").write_bytes((two_views_run / "tracks.db").read_bytes())
    query(tmp_path, "PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format 99 is from a newer release"):
        StoreReader(tmp_path / "tracks.db")
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE mine (x)")
    with pytest.raises(InputError, match="not a store of this tracker"):
        StoreReader(tmp_path / "other.db")


@pytest.mark.parametrize("crops", [True, False])
def test_files_are_the_owners_alone_and_crops_can_be_turned_off(models, tmp_path, crops):
    with Tracker(["a"], models=models, output=tmp_path, crops=crops) as site:
        for step in range(30):
            site.update("a", toys.red_alone(step / 6), step / 6)
        private = [*tmp_path.glob("tracks.db*"), *tmp_path.glob("events/*")]
        assert [stat.S_IMODE(path.stat().st_mode) for path in private] == [0o600] * 4
    counts = "SELECT (SELECT count(*) FROM crops), (SELECT count(*) FROM vectors)"
    assert query(tmp_path, counts) == [(int(crops), 1)]


def test_a_disk_that_fills_gives_one_clear_line_and_a_store_that_resumes(two_views, tmp_path):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (400_000, 400_000))
    done = toys.run("run", "--sources", two_views, "--output", tmp_path, preexec_fn=limit)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert f"{tmp_path}: cannot be written" in done.stderr.splitlines()[-1]
    assert query(tmp_path, "PRAGMA integrity_check") == [("ok",)]
    assert 0 < query(tmp_path, "SELECT sum(frames) FROM cameras")[0][0] < 260
    toys.track(two_views, tmp_path, resume=True)
    assert json.loads((tmp_path / "summary.json").read_text())["frames"] == 260


def test_a_long_run_remembers_a_steady_number_and_its_store_grows_evenly(tmp_path):
    cameras = [{"name": "a"}, {"name": "b"}]
    settings = Settings.model_validate(
        {"cameras": cameras, "remember": 60, "tracking": {"rate": 1}}
    )
    _, second, _, last = periods(tmp_path, settings, visitors=240, count=4, seconds=120)
    assert last["ids_issued"] > 1.8 * second["ids_issued"]
    assert last["remembered"] <= 1.2 * second["remembered"]

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.tracker import toys
from tracker.errors import InputError
from tracker.rerun import associate_again


def table(run, name):
    with closing(sqlite3.connect(run / "tracks.db")) as db:
        return db.execute(f"SELECT * FROM {name}").fetchall()


def test_unchanged_settings_give_the_same_run(two_views_run, tmp_path):
    done = toys.run("associate", "--run", two_views_run, "--output", tmp_path)
    assert (done.returncode, "2 person, 1 vehicle" in done.stdout) == (0, True)
    for path in two_views_run.glob("mot*/*/*.txt"):
        assert (tmp_path / path.relative_to(two_views_run)).read_text() == path.read_text()
    for name in ("tracklets", "assignments", "events", "vectors", "crops", "clips"):
        assert table(tmp_path, name) == table(two_views_run, name) != []


def test_it_says_that_corrections_are_not_repeated(two_views_run, tmp_path):
    corrected = shutil.copytree(two_views_run, tmp_path / "corrected")
    with closing(sqlite3.connect(corrected / "tracks.db")) as db:
        people = db.execute("SELECT DISTINCT global_id FROM tracklets WHERE label = 'person'")
        numbers = [str(number) for (number,) in people if number]
    assert toys.run("correct", "--run", corrected, "--merge", *numbers).returncode == 0
    done = toys.run("associate", "--run", corrected, "--output", tmp_path / "again")
    assert "corrections stay there" in done.stderr


def test_a_link_that_forbids_the_trip_splits_the_identity(two_views, two_views_run, tmp_path):
    site = tmp_path / "cams.yaml"
    site.write_text(two_views.read_text() + "links: [{from: gate, to: lobby, seconds: [60, 90]}]")
    _, summary = associate_again(two_views_run, tmp_path / "run", sources=site)
    assert summary["identities"]["person"] == 3


def test_what_needs_a_full_run_is_refused(two_views, two_views_run, tmp_path):
    with pytest.raises(InputError, match=r"--set tracking\.rate: only links"):
        associate_again(two_views_run, tmp_path, overrides=["tracking.rate=3"])
    with pytest.raises(InputError, match="is the run to read"):
        associate_again(two_views_run, two_views_run, overwrite=True)
    toys.track(two_views, tmp_path / "lean", "keep_views=false", "duration=2")
    with pytest.raises(InputError, match="keep_views: true"):
        associate_again(tmp_path / "lean", tmp_path / "again")

from pathlib import Path

import pytest

from tests.tracker.evaluation.commands import call
from tests.tracker.evaluation.made_runs import track, write_run
from tracker.evaluation.runs import evaluate
from tracker.submit import main

CAR = track(1, [1])


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def submit(capsys, final, *arguments, live=None):
    write_run(Path("run"), final, live, label="vehicle")
    return call(main, capsys, "--output", "track1.txt", "--run", "run", *arguments)


def test_lines_are_whole_numbers_by_camera_and_frame(capsys):
    cameras = {"c10": [(2, 4, 0.6, -1.2, 9.6, 20.4), (1, 5, 0, 0, 3, 4)], "c9": track(4, [7])}
    status, out, _ = submit(capsys, cameras)
    assert (status, out) == (0, "track1.txt: 3 vehicle boxes; cameras c9 as 9, c10 as 10\n")
    assert Path("track1.txt").read_bytes() == (
        b"9 4 7 0 0 10 20 -1 -1\n10 5 1 0 0 3 4 -1 -1\n10 4 2 1 -1 9 20 -1 -1\n"
    )


def test_a_run_scores_100_against_its_own_submission(capsys):
    submit(capsys, {"c001": track(3, [1, 2]), "c002": track(3, [5], x=40), "c003": []})
    scores = evaluate(Path("run"), Path("track1.txt"), "vehicle")
    assert (scores["protocol"], scores["final"]["HOTA"]) == ("aicity", 100)


def test_scenarios_keep_their_ids_apart(capsys):
    write_run(Path("second"), {"c002": CAR}, label="vehicle")
    submit(capsys, {"c001": CAR}, "second", "--stage", "live", live={"c001": track(8, [1])})
    assert [line[:3] for line in Path("track1.txt").read_text().splitlines()] == ["1 8", "2 9"]


def test_a_file_is_replaced_only_on_request(capsys):
    Path("track1.txt").write_text("mine")
    assert submit(capsys, {"1": CAR})[0] == 2
    assert Path("track1.txt").read_text() == "mine"
    assert submit(capsys, {"1": CAR}, "--overwrite")[0] == 0
    assert Path("track1.txt").read_text() == "1 1 1 0 0 10 20 -1 -1\n"


@pytest.mark.parametrize(
    ("cameras", "message"),
    [
        ({"gate": CAR}, '"gate" has no number'),
        ({"1": CAR, "01": CAR}, '"01" and "1" are both number 1'),
        ({"c001": []}, "no boxes of the class vehicle"),
    ],
)
def test_bad_input_gives_one_line_and_no_file(capsys, cameras, message):
    status, _, error = submit(capsys, cameras)
    assert (status, error.count("\n")) == (2, 1)
    assert message in error
    assert not Path("track1.txt").exists()

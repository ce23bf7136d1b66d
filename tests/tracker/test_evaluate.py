import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.tracker.evaluation.commands import call
from tests.tracker.evaluation.made_runs import track, write, write_cameras, write_run
from tracker.evaluate import main

LONG = "[north] the long corridor between the canteen and the loading bay"
GOOD = ("--run", "my run", "--truth", "truth")


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = {"01": track(1, [1, 2, 3]), LONG: track(1, [1])}
    write_cameras(Path("truth"), truth)
    write_run(Path("my run"), truth | {"yard": []}, truth | {LONG: track(2, [1]), "yard": []})


def test_the_command_prints_json(tmp_path):
    paths = ["--run", tmp_path / "my run", "--truth", tmp_path / "truth"]
    command = [sys.executable, "-m", "tracker.evaluate", *paths, "--json"]
    done = subprocess.run(command, capture_output=True, cwd=Path(__file__).parents[2], check=True)
    scores = json.loads(done.stdout)
    assert (scores["final"]["IDF1"], scores["live"]["IDF1"]) == (100, 75)
    assert scores["cameras"]["01"]["live"]["MOTA"] == 100


def test_the_table_names_the_protocol_and_cuts_nothing_short(capsys):
    status, out, _ = call(main, capsys, *GOOD)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert lines[0].startswith("Protocol plain")
    assert "(all) live 75.0 79.1 75.0 100.0 100.0 2 1" in lines
    assert f"{LONG} final 100.0 100.0 100.0 100.0 100.0 1 1" in lines
    assert lines[-1] == "Not scored, for want of truth: yard."


def test_a_stated_protocol_wins(capsys):
    scores = json.loads(call(main, capsys, *GOOD, "--protocol", "mot15", "--json")[1])
    assert (scores["protocol"], scores["live"]["IDF1"]) == ("mot15", 100)


def test_distractors_in_plain_truth_are_pointed_out(capsys):
    write(Path("truth/yard.txt"), track(2, [1], extra=(0, 7, 1)))
    assert "yard: the truth marks distractors" in call(main, capsys, *GOOD)[1]


def test_the_timeline_shows_the_chosen_stage(capsys):
    call(main, capsys, *GOOD, "--timeline", "new/errors.svg", "--stage", "live")
    assert "75% right; also 2" in Path("new/errors.svg").read_text()


def test_a_timeline_replaces_a_file_only_on_request(capsys):
    Path("errors.png").write_text("mine")
    assert call(main, capsys, *GOOD, "--timeline", "errors.png")[0] == 2
    assert Path("errors.png").read_text() == "mine"
    assert call(main, capsys, *GOOD, "--timeline", "errors.png", "--overwrite")[0] == 0
    with Image.open("errors.png") as picture:
        assert picture.format == "PNG"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--run", "nowhere"], "nowhere: not a folder"),
        (["--truth", "nowhere"], "nowhere: no such file or folder"),
        (["--truth", "my run"], "my run: no truth here"),
        (["--truth", "misnamed"], 'gate.txt: the run has no camera "gate", only 01, '),
        (["--truth", "damaged"], "01.txt: line 1: no value for w"),
        (["--truth", "ignored"], "ignored: no boxes to score against"),
        (["--class", "vehicle"], "a run that tracked the class vehicle?"),
        (["--class", "cat"], "invalid choice"),
        (["--protocol", "mot17"], "needs a class from 1 to 13"),
        (["--roi", "truth"], "--roi belongs to the protocol aicity"),
        (["--timeline", "errors.pdf"], "should end in .png or .svg"),
        (["--timeline", "truth/01.txt/errors.png"], "cannot be written"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(capsys, arguments, message):
    write(Path("misnamed/gate.txt"), track(1, [1]))
    write(Path("damaged/01.txt"), [(1, 1, 0, 0)])
    write(Path("ignored/01.txt"), track(1, [1], extra=[0]))
    status, out, error = call(main, capsys, *GOOD, *arguments)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error

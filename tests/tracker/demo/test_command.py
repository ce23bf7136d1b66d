import json

import cv2
import pytest

from tracker.demo.__main__ import main
from tracker.errors import InputError


def test_the_built_in_models_follow_people_and_vehicles_across_the_site(tmp_path, capsys):
    main(["--output", str(tmp_path), "--json", "--set", "device=cpu"])
    scores = json.loads(capsys.readouterr().out)
    assert scores["person"]["final"]["IDF1"] >= 90
    assert scores["vehicle"]["final"]["IDF1"] >= 85
    assert cv2.VideoCapture(tmp_path / "run/mosaic.mp4").get(cv2.CAP_PROP_FRAME_COUNT) > 250


def test_a_second_demo_replaces_the_first_and_says_what_its_scores_mean(tmp_path, capsys):
    for _ in range(2):
        main(["--output", str(tmp_path), "--seconds", "3", "--set", "video=false"])
        printed = capsys.readouterr().out
        assert "IDF1" in printed
        assert "not accuracy" in printed


def test_someone_elses_site_is_left_alone(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/cams.yaml").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        main(["--output", str(tmp_path)])
    assert (tmp_path / "site/cams.yaml").read_text() == "mine"


@pytest.mark.parametrize("seconds", ["0", "29", "nan"])
def test_a_length_outside_the_script_is_refused(tmp_path, seconds):
    with pytest.raises(InputError, match="from 3 to 28"):
        main(["--output", str(tmp_path), "--seconds", seconds])

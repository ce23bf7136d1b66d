import json
import runpy
import unicodedata
from pathlib import Path

import pytest

from tests.tracker.evaluation.made_runs import spoil, track, write, write_cameras, write_run
from tracker.errors import InputError
from tracker.evaluation.comparison import compare
from tracker.evaluation.mot_text import read_mot
from tracker.evaluation.runs import evaluate, report
from tracker.outputs.folder import file_stem

SHARED = Path(__file__).parents[4] / "shared"
FOUR = range(1, 5)


def scores(tmp_path, truth, final, live=None):
    run = write_run(tmp_path / "run", final, live)
    return evaluate(run, write_cameras(tmp_path / "truth", truth))


def test_a_switch_a_miss_and_a_false_box_give_the_values_worked_by_hand(tmp_path):
    found = track(1, range(1, 7)) + track(2, range(7, 10)) + track(3, [1], x=50)
    assert scores(tmp_path, {"a": track(1, range(1, 11))}, {"a": found})["final"] == {
        "IDF1": 60.0,  # 2 × 6 / (10 + 10)
        "HOTA": 64.0,  # the root of 9/11 × (6 × 6/10 + 3 × 3/10) / 9
        "MOTA": 70.0,
        "recall": 90.0,
        "precision": 90.0,
        "ids": 3,
        "true_ids": 1,
    }


def test_an_id_counts_only_where_it_holds_across_cameras(tmp_path):
    truth = {"a": track(1, FOUR), "b": track(1, FOUR)}
    found = scores(tmp_path, truth, truth, live={"a": track(1, FOUR), "b": track(2, FOUR)})
    assert [found["final"][name] for name in ("IDF1", "HOTA", "MOTA")] == [100, 100, 100]
    assert [found["live"][name] for name in ("IDF1", "HOTA", "MOTA")] == [50, 70.7, 87.5]
    assert found["cameras"]["b"]["live"]["IDF1"] == 100
    assert (found["protocol"], found["notes"]) == ("plain", [])


@pytest.mark.parametrize(("shift", "idf1"), [(3, 100), (4, 0)])  # IoU 7/13 and 6/14
def test_a_match_needs_half_the_union(tmp_path, shift, idf1):
    found = scores(tmp_path, {"a": track(1, FOUR)}, {"a": track(1, FOUR, x=shift)})
    assert found["final"]["IDF1"] == idf1


def test_cameras_may_be_empty_or_unlabelled(tmp_path):
    truth = {"a": track(1, FOUR), "missed": track(1, FOUR), "empty": []}
    found = scores(tmp_path, truth, truth | {"missed": [], "extra": track(9, FOUR)})
    assert (found["final"]["recall"], found["final"]["precision"]) == (50, 100)
    assert found["unscored"] == ["extra"]


def test_camera_names_stay_text(tmp_path):
    names = ["1", "01", "no", "Eingang Süd", "a/b", "[x]"]
    rows = {file_stem(name): track(index, FOUR) for index, name in enumerate(names)}
    as_on_macos = {unicodedata.normalize("NFD", stem): own for stem, own in rows.items()}
    found = scores(tmp_path, as_on_macos, rows)
    assert sorted(found["cameras"]) == sorted(names)
    assert found["final"]["IDF1"] == 100


def test_a_run_cut_short_is_pointed_out(tmp_path):
    run = write_run(tmp_path / "run", {"a": track(1, [1, 2])})
    (run / "summary.json").write_text(json.dumps({"cameras": {"a": {"frames": 2}}}))
    truth = write_cameras(tmp_path / "truth", {"a": track(1, FOUR)})
    found = evaluate(run, truth)
    assert found["final"]["recall"] == 50
    assert "the run ends at frame 2 and the truth at 4" in found["notes"][0]
    (run / "summary.json").write_text('{"cameras": {"a"')
    with pytest.raises(InputError, match=r"summary\.json: damaged"):
        evaluate(run, truth)


def test_separate_runs_share_no_ids(tmp_path):
    runs = [write_run(tmp_path / name, {name: track(1, FOUR)}) for name in "ab"]
    truth = write_cameras(tmp_path / "truth", {"a": track(1, FOUR), "b": track(2, FOUR)})
    assert report(compare(runs, truth))["final"]["IDF1"] == 100
    with pytest.raises(InputError, match='an earlier run has a camera "a"'):
        compare([runs[0], runs[0]], truth)


def test_another_trackers_output_needs_no_live_results(tmp_path):
    write(tmp_path / "run/mot/person/a.txt", track(1, FOUR))
    found = evaluate(tmp_path / "run", write(tmp_path / "labels.csv", track(5, FOUR)))
    assert found["final"]["IDF1"] == 100
    assert "live" not in found


def test_too_many_ids_are_refused_before_memory_runs_out(tmp_path):
    crowd = {"a": [(frame, frame, 0, 0, 10, 20) for frame in range(1, 10_001)]}
    with pytest.raises(InputError, match=r"10000 true and 10000 reported IDs .* past the limit"):
        scores(tmp_path, crowd, crowd)


@pytest.mark.skipif(
    not (SHARED / "bench/score.py").is_file(), reason="needs ../shared: its scorer and scenes"
)
@pytest.mark.parametrize("scene", ["terrace", "tud_stadtmitte"])
def test_scores_equal_the_reference_scorers(tmp_path, scene):
    files = sorted((SHARED / "scenes" / scene / "truth").glob("*.txt"))
    truth = {path.stem: (rows := read_mot(path))[rows[:, 0] <= 750] for path in files}
    found = {name: spoil(rows, seed) for seed, (name, rows) in enumerate(truth.items())}
    write_cameras(tmp_path / "truth", truth)
    results = write_cameras(tmp_path / "mot/person", found)
    reference = runpy.run_path(str(SHARED / "bench/score.py"))["score_folders"]
    expected = reference(tmp_path / "truth", results)
    assert 20 < expected["IDF1"] < 90
    assert evaluate(tmp_path, tmp_path / "truth")["final"] == expected

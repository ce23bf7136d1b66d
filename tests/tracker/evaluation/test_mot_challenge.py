import numpy as np
import pytest

from benchmarks.protocols import ours, theirs
from tests.tracker.evaluation.made_runs import (
    spoil,
    track,
    write_cameras,
    write_run,
    write_sequences,
)
from tracker.errors import InputError
from tracker.evaluation.runs import evaluate

FOUR = range(1, 5)
WALKER = track(1, FOUR, extra=(1, 1, 1))


def scores(tmp_path, truth, found, name="MOT17-02"):
    run = write_run(tmp_path / "run", {name: found})
    return evaluate(run, write_sequences(tmp_path / "truth", {name: truth}))


@pytest.mark.parametrize(
    ("name", "kind", "precision"),
    [
        *[("MOT17-02", kind, 100) for kind in (2, 7, 8, 12)],
        *[("MOT17-02", kind, 50) for kind in (1, 3, 6, 9)],
        ("MOT20-01", 6, 100),
    ],
)
def test_only_a_box_on_a_distractor_is_forgiven(tmp_path, name, kind, precision):
    truth = WALKER + track(2, FOUR, x=50, extra=(0, kind, 1))
    found = scores(tmp_path, truth, track(1, FOUR) + track(2, FOUR, x=50), name)
    assert found["protocol"] == name[:5].lower()
    assert (found["final"]["recall"], found["final"]["precision"]) == (100, precision)


def test_a_pedestrian_in_front_of_a_distractor_keeps_their_box(tmp_path):
    truth = WALKER + track(2, FOUR, x=2, extra=(0, 7, 1))
    assert scores(tmp_path, truth, track(1, FOUR))["final"]["IDF1"] == 100


def test_a_distractor_forgives_one_box_only(tmp_path):
    truth = WALKER + track(2, FOUR, x=50, extra=(0, 7, 1))
    found = track(1, FOUR) + track(2, FOUR, x=50) + track(3, FOUR, x=51)
    assert scores(tmp_path, truth, found)["final"]["precision"] == 50


def test_sequences_share_no_ids(tmp_path):
    truth = write_sequences(tmp_path / "truth", {"a": WALKER, "b": WALKER})
    run = write_run(tmp_path / "run", {"a": track(1, FOUR), "b": track(2, FOUR)})
    found = evaluate(run, truth)["final"]
    assert (found["IDF1"], found["switches"], found["true_ids"]) == (100, 0, 2)


def test_a_run_longer_than_its_sequence_is_refused(tmp_path):
    truth = write_sequences(tmp_path / "truth", {"half": WALKER})
    (truth / "half/seqinfo.ini").write_text("[Sequence]\r\nseqLength = 4\r\n", "utf-8-sig")
    with pytest.raises(InputError, match=r"has 4 frames .* reaches frame 8"):
        evaluate(write_run(tmp_path / "run", {"half": track(1, range(1, 9))}), truth)


def test_an_unknown_class_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"gt\.txt: .* not 14; .*--protocol mot15"):
        scores(tmp_path, WALKER + track(2, FOUR, extra=(1, 14, 1)), [])


def test_vehicles_are_not_scored_against_pedestrians(tmp_path):
    run = write_run(tmp_path / "run", {"a": WALKER}, label="vehicle")
    with pytest.raises(InputError, match="mot17 scores only people"):
        evaluate(run, write_sequences(tmp_path / "truth", {"a": WALKER}), "vehicle")


@pytest.mark.parametrize("benchmark", ["MOT15", "MOT17", "MOT20"])
def test_scores_equal_trackevals_in_a_crowd_of_every_class(tmp_path, benchmark):
    random = np.random.default_rng(0)
    names = [f"{benchmark}-01", f"{benchmark}-02"]
    for seed, name in enumerate(names):
        rows = []
        for one, kind in enumerate([*range(1, 14), *[1] * 10], 1):
            start, speed = random.uniform(0, 80), random.uniform(-1, 1)
            extra = (int(kind == 1 and one != 20), -1 if benchmark == "MOT15" else kind, 1)
            rows += [(f, one, start + speed * f, 0, 20, 40, *extra) for f in range(1, 61)]
        found = [(int(f), int(one), *box, 1) for f, one, *box in spoil(np.array(rows), seed)]
        write_sequences(tmp_path / "truth", {name: rows})
        (tmp_path / "truth" / name / "seqinfo.ini").write_text("[Sequence]\nseqLength=60\n")
        write_cameras(tmp_path / "found", {name: found})
    protocol, figures = ours(tmp_path / "truth", tmp_path / "found")
    expected = theirs(tmp_path / "truth", tmp_path / "found", benchmark, names)
    assert protocol == benchmark.lower()
    assert figures == {name: pytest.approx(own, abs=1e-9) for name, own in expected.items()}

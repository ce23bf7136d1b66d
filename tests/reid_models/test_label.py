import av
import pytest

from reid_models import label
from reid_models.scenes.label_file import LABEL_FILE, LabelledBox, read_labels
from reid_models.scenes.labelling import label_in_turn, plan_sets
from reid_models.scenes.layouts import read_training
from tests.reid_models.scenes import drawn_sets as drawn
from tests.reid_models.scenes.tiny_detr import write_detr
from tracker.errors import InputError


def teacher(image):
    return [LabelledBox(*drawn.corners(0), "person", 0.9)]


def labelling(sources, output, renames=None):
    return label_in_turn(plan_sets(sources, output, 3.0, renames or {}), teacher)


def write_stills(folder, count):
    for number in range(count):
        drawn.save(folder / f"{number}.jpg", drawn.frame_of([1]))
    return folder


def write_video(path):
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=9, width=drawn.WIDTH, height=drawn.HEIGHT)
        for _ in range(12):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(drawn.frame_of([1]), "bgr24")))
        container.mux(stream.encode())
    return path


def test_the_command_labels_up_to_its_limit_and_then_carries_on(tmp_path, capsys):
    source, detr = write_stills(tmp_path / "yard", 3), write_detr(tmp_path / "detr")
    command = [
        str(source),
        "--output",
        str(tmp_path / "out"),
        "--teacher",
        detr,
        "--pixels",
        "9000",
    ]
    label.main([*command, "--limit", "2"])
    label.main(command)
    assert [line.split()[1] for line in capsys.readouterr().out.splitlines()] == ["2", "1"]
    best = read_labels(tmp_path / "out/yard" / LABEL_FILE)[0].teacher[0]
    assert (best.label, best.score) == ("vehicle", 0.6)


def test_sets_take_turns(tmp_path):
    sources = [write_stills(tmp_path / "a", 3), write_stills(tmp_path / "b", 2)]
    assert [each.image.split("/")[2] for each in labelling(sources, tmp_path / "out")] == [*"ababa"]


@pytest.mark.parametrize("lost", [1, 2, 40, 150, 10_000])
def test_a_run_killed_in_mid_line_resumes_to_the_same_file(tmp_path, lost):
    source, path = write_stills(tmp_path / "a", 3), tmp_path / "out/a" / LABEL_FILE
    write_video(source / "clip.mp4")
    list(labelling([source], tmp_path / "out"))
    whole = path.read_bytes()
    path.write_bytes(whole[:-lost])
    list(labelling([source], tmp_path / "out"))
    assert path.read_bytes() == whole


def test_a_video_becomes_a_tracked_clip_that_needs_the_video_no_more(tmp_path):
    video = write_video(tmp_path / "gate.mp4")
    assert [each.seconds for each in labelling([video], tmp_path / "out")] == [0, 0.333, 0.667, 1]
    video.unlink()
    scenes = read_training([tmp_path / "out"]).scenes
    assert [scene.objects.identities.tolist() for scene in scenes] == [[0]] * 4


def test_an_output_inside_the_source_is_not_labelled_in_turn(tmp_path):
    write_video(tmp_path / "gate.mp4")
    assert len(list(labelling([tmp_path], tmp_path / "out"))) == 4
    assert not list(labelling([tmp_path], tmp_path / "out"))


def test_given_boxes_are_kept_under_our_class_names(tmp_path):
    source = write_stills(tmp_path / "a", 1)
    (source / "classes.txt").write_text("dog\nTractor\n")
    (source / "0.txt").write_text("0 0.5 0.5 0.1 0.1\r\n1 0.5 0.5 0.5 0.5\r\n")
    [record] = labelling([source], tmp_path / "out", {"tractor": "vehicle"})
    assert record.given == [(40, 24, 120, 72, "vehicle", 1)]
    (source / "0.txt").write_text("1 80 48 80 48")
    with pytest.raises(InputError, match=r"0\.txt: line 1: .*from 0 to 1"):
        labelling([source], tmp_path / "out")


def test_an_unreadable_file_is_named_and_the_rest_are_labelled(tmp_path, caplog):
    source = write_stills(tmp_path / "a", 2)
    for name in ("bad.jpg", "bad.mp4"):
        (source / name).write_text("damaged")
    assert len(list(labelling([source], tmp_path / "out"))) == 2
    assert "bad.jpg" in caplog.text
    assert "bad.mp4" in caplog.text


def test_a_damaged_line_is_named(tmp_path):
    path = drawn.write_labelled(tmp_path) / LABEL_FILE
    path.write_text(path.read_text().replace('"3.png","width":160', '"3.png"'))
    with pytest.raises(InputError, match=r"line 4: width"):
        read_labels(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent: no such file"),
        (["a", "b/a"], "same name"),
        (["a", "--fps", "0"], "above zero"),
        (["a", "--rename", "tractor=truck"], "NAME=person or NAME=vehicle"),
        (["a", "--teacher", "b"], "cannot load a DETR"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(
    tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    write_stills(tmp_path / "a", 1)
    write_stills(tmp_path / "b/a", 1)
    with pytest.raises(InputError, match=message):
        label.main([*arguments, "--output", "out"])
    assert not (tmp_path / "out").exists()

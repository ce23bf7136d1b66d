import json

import pytest

from tracker.errors import InputError
from tracker.settings.file import load_settings

GATE = "cameras:\n  - name: gate\n    source: a b.mp4\n"


def load(folder, text, *overrides, encoding="utf-8", **flags):
    (folder / "a b.mp4").touch()
    (folder / "cams.yaml").write_bytes(text.encode(encoding))
    return load_settings([str(folder / "cams.yaml")], overrides, flags)[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_stay_as_typed_in_a_file_saved_on_windows(tmp_path, encoding):
    names = ["1", "01", "no", "Eingang Süd", "1.10", "14:30"]
    text = "cameras:\r\n" + "".join(f"- name: {n}\r\n  source: .\\a b.mp4\r\n" for n in names)
    settings = load(tmp_path, text, encoding=encoding)
    assert settings.names == names
    assert settings.cameras[0].source == (str(tmp_path / "a b.mp4"),)


def test_flags_win_over_set_and_set_over_the_file(tmp_path):
    text = GATE + "remember: 1h30m\ndevice: cuda\nmodels: {detector: own.onnx, person: none}"
    settings = load(tmp_path, text, "cameras.0.fps=7", "device=auto", device="cpu")
    assert (settings.remember, settings.cameras[0].fps, settings.device) == (5400, 7, "cpu")
    assert (settings.models.detector, str(settings.models.person)) == (
        tmp_path / "own.onnx",
        "none",
    )


def test_plain_sources_are_named_apart(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "cam.mp4").touch()
    sources = [f"{tmp_path}/a/cam.mp4", f"{tmp_path}/b/cam.mp4", "rtsp://camera.example/1", "0"]
    assert load_settings(sources)[0].names == ["cam", "cam-2", "camera3", "camera4"]


def test_saved_settings_hold_no_secret(tmp_path):
    text = (
        "cameras: [{name: a, source: 'rtsp://u:hunter2@camera.example/'}]\n"
        "events: {mqtt: 'mqtt://u:hunter2@broker.example'}\ntoken: hunter2hunter2hunter2"
    )
    settings = load(tmp_path, text)
    assert "hunter2" not in settings.model_dump_json() + repr(settings)
    assert json.loads(settings.model_dump_json())["events"]["mqtt"] == "mqtt://***@broker.example"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GATE.replace("source", "sorce"), 'cameras[0].sorce: unknown key; did you mean "source"?'),
        (GATE + "    name: again", "cameras[0].name: repeated key on line 4"),
        (GATE + "  - {name: Gate, source: a b.mp4}", 'cameras[1].name: "Gate" repeats'),
        (GATE.replace("a b", "gone"), "gone.mp4: no such file or folder"),
        (GATE + "    homography: [[1,2,3],[2,4,6],[0,0,1]]", "homography: is singular"),
        (GATE + "    homography: [1, 2, 3]", "three rows of three numbers"),
        (GATE + "    start: 14:30", 'cameras[0].start: "14:30" is ambiguous'),
        (GATE + "    time_from: %Y%m%d%H", "starts with % or * in quotes"),
        (GATE.replace("a b.mp4", "*.mp4"), "starts with % or * in quotes"),
        (GATE + "links: [{from: gate, to: x, seconds: [1, 2]}]", 'links[0].to: unknown camera "x"'),
        (GATE + "remember: soon", 'remember: "soon" is not a duration'),
        (GATE + "retention: 0", "retention: should be greater than 0"),
        (GATE + "timezone: Berlin", "not a time zone"),
        (GATE + "events: {mqtt: broker.example}", "events.mqtt: should start with mqtt://"),
        (GATE + "serve: everywhere", "serve: should be a port"),
        (GATE + "\tfps: 7", "use spaces, not tabs"),
        (GATE.replace("name: ", "name:\xa0"), "non-breaking spaces"),
        ("cameras:\n  - name: gate", "cameras[0].source: missing"),
        ("", "expected lines of the form"),
        ("cameras:\n" + "- {name: a}\n" * 1001, "past the limit of 1000"),
        ("#" * (1 << 20) + "\n" + GATE, "larger than the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_an_error_names_the_file_the_key_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError) as error:
        load(tmp_path, text)
    assert str(error.value).startswith(f"{tmp_path / 'cams.yaml'}: ")
    assert message in str(error.value)


def test_aliases_that_expand_without_end_are_refused(tmp_path):
    lines = ["a0: &a0 [x]", *(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 40))]
    with pytest.raises(InputError, match="aliases expand past the limit"):
        load(tmp_path, "\n".join(lines))

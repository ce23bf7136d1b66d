from fractions import Fraction

import av
import numpy as np
import pytest

from tests.tracker import toys
from tracker.errors import InputError
from tracker.sources.opening import open_source


def read(path, fps=None):
    source = open_source(path, fps)
    frames = [(frame.number, frame.seconds, frame.size, frame.image()) for frame in source.frames()]
    source.close()
    return frames, source.report


def left_edge(image):
    """Of the block, in the pixels of `toys.SIZE`."""
    differs = (np.abs(image.astype(int) - 128).max(axis=2) > 40).mean(axis=0) > 0.2
    return differs.argmax() * toys.SIZE[0] / image.shape[1]


def assert_shows_the_walk(frames, tolerance=2.5):
    errors = [abs(left_edge(image) - toys.walker(seconds)[0]) for _, seconds, _, image in frames]
    assert max(errors) <= tolerance


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a b ü 100%d.mp4", {}),
        ("12:30.mp4", {}),
        ("video.mkv", {}),
        ("video.mov", {"codec": "libx265"}),
        ("ten_bit.mp4", {"pixels": "yuv420p10le"}),
        ("grey.mkv", {"codec": "ffv1", "pixels": "gray"}),
        ("mjpeg.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("h264.avi", {}),
        ("mpeg4.avi", {"codec": "mpeg4"}),
        ("raw.h264", {}),
        ("video.ts", {}),
        ("late.ts", {"first_stamp": 3600}),
        ("late.mkv", {"first_stamp": 3600}),
        ("late.mp4", {"first_stamp": 3600}),
        ("wrapping.ts", {"first_stamp": 2**33 / 90_000 - 1}),
        ("odd.mkv", {"pixels": "yuv444p", "draw": lambda s: toys.red_alone(s)[:239, :319]}),
    ],
)
def test_ordinary_recordings_give_every_frame_at_its_time(tmp_path, name, how):
    frames, report = read(toys.write_video(tmp_path / name, seconds=2, **how))
    assert [frame[0] for frame in frames] == list(range(1, 51))
    assert [frame[1] for frame in frames] == pytest.approx(np.arange(50) / 25, abs=2e-3)
    assert_shows_the_walk(frames)
    assert (report.notes, report.lost_frames) == ([], 0)


@pytest.mark.parametrize("name", ["video.mp4", "video.mkv"])
def test_a_variable_rate_keeps_its_times_and_counts_its_frames(tmp_path, name):
    times = np.cumsum([0, *np.random.default_rng(0).choice([0.02, 0.04, 0.3], 39)])
    frames, report = read(toys.write_video(tmp_path / name, times=times))
    assert [frame[0] for frame in frames] == list(range(1, 41))
    assert [frame[1] for frame in frames] == pytest.approx(times, abs=2e-3)
    assert report.notes == []


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_phone_video_is_turned_upright(tmp_path, degrees):
    path = toys.write_video(
        tmp_path / "phone.mp4",
        lambda s: np.ascontiguousarray(np.rot90(toys.red_alone(s), -degrees // 90)),
        seconds=1,
        prepare=lambda _, stream: stream.set_display_rotation(degrees),
    )
    frames, _ = read(path)
    assert frames[0][2] == toys.SIZE
    assert_shows_the_walk(frames)


def test_wide_pixels_are_made_square_but_boxes_keep_the_stored_size(tmp_path):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    frames, _ = read(toys.write_video(tmp_path / "wide.mp4", seconds=1, prepare=widen))
    assert (frames[0][2], frames[0][3].shape) == ((320, 240), (240, 640, 3))


def test_joined_streams_run_on_through_a_change_of_size(tmp_path):
    first = toys.write_video(tmp_path / "1.ts", seconds=2)
    second = toys.write_video(
        tmp_path / "2.ts",
        lambda s: toys.picture((toys.RED, toys.walker(s + 2)), size=(640, 480)),
        2,
    )
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    frames, _ = read(tmp_path / "both.ts")
    assert [frame[1] for frame in frames] == pytest.approx(np.arange(100) / 25, abs=2e-3)
    assert [frame[2] for frame in frames] == [(320, 240)] * 50 + [(640, 480)] * 50
    assert_shows_the_walk(frames)


@pytest.mark.parametrize("name", ["video.mp4", "video.mkv"])
@pytest.mark.parametrize("steps", [[0.04], [0.04] * 5 + [0.4]], ids=["constant", "variable"])
def test_frames_between_looks_may_go_undecoded_but_are_all_counted(tmp_path, name, steps):
    times = np.cumsum([0, *np.resize(steps, 98)])
    path = toys.write_video(tmp_path / name, times=times, options={"x264-params": "b-adapt=0"})
    (whole, _), source = read(path), open_source(path)
    sparse = [(f.number, f.seconds, f.size, f.image()) for f in source.frames(looks_a_second=6)]
    assert [frame[:3] for frame in sparse] == [frame[:3] for frame in whole]
    assert sum(frame[3] is None for frame in sparse) > 15
    for (_, seconds, _, image), (*_, expected) in zip(sparse, whole, strict=True):
        assert round(seconds * 25) % 4 if image is None else (image == expected).all()


def test_fps_overrules_a_misstated_rate(tmp_path):
    frames, _ = read(toys.write_video(tmp_path / "video.mp4", seconds=1), fps=5)
    assert frames[-1][1] == pytest.approx(24 / 5)


@pytest.mark.parametrize("name", ["video.mp4", "video.mkv", "video.ts"])
def test_damage_costs_only_its_own_frames_and_is_reported(tmp_path, name):
    path = toys.write_video(tmp_path / name, seconds=8)
    with av.open(str(path)) as container:
        places = [packet.pos for packet in container.demux() if packet.size]
    content = bytearray(path.read_bytes())
    content[places[83] : places[97]] = bytes(places[97] - places[83])
    path.write_bytes(content)
    frames, report = read(path)
    assert frames[-1][:2] == (200, pytest.approx(199 / 25, abs=2e-3))
    assert len(frames) + report.lost_frames == 200
    assert 0 < report.lost_frames <= (60 if "mkv" in name else 30)  # Matroska loses a whole cluster
    assert any("skipped" in note for note in report.notes)
    assert_shows_the_walk(frames[-60:])


@pytest.mark.parametrize("name", ["video.mkv", "video.avi"])
def test_a_recording_that_was_cut_off_says_so(tmp_path, name):
    path = toys.write_video(tmp_path / name, seconds=8, codec="mjpeg", pixels="yuvj420p")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames, report = read(path)
    assert 80 < len(frames) < 110
    assert any("ends at" in note or "damaged" in note for note in report.notes)


@pytest.mark.parametrize("content", [b"", b"some words\n" * 500, bytes(range(256)) * 100])
def test_what_is_not_video_is_refused_by_name(tmp_path, content):
    (tmp_path / "fake.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"fake\.mp4: "):
        open_source(tmp_path / "fake.mp4")


def test_frames_past_the_limit_are_refused_from_the_header(tmp_path):
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W17000 H100 F25:1\nFRAME\n")
    with pytest.raises(InputError, match="17000×100 are past the limit"):
        open_source(tmp_path / "huge.y4m")

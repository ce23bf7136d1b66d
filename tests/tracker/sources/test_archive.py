import numpy as np
import pytest

from tests.tracker import toys
from tracker.sources.archive import Archive, survey
from tracker.sources.frame import Report


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Three files of 2.4 s at 10 frames a second."""
    folder = tmp_path_factory.mktemp("parts")
    paths = [toys.write_video(folder / f"{n}.mp4", seconds=2.4, fps=10) for n in range(3)]
    return survey(list(map(str, paths)), None, Report())


def played(archive, resumed=None):
    return [(frame.number, round(frame.seconds, 3)) for frame in archive.frames(resumed)]


def numbered(*spans):
    times = np.concatenate([np.arange(round(a * 10), round(b * 10)) / 10 for a, b in spans])
    return list(enumerate(times.tolist(), 1))


@pytest.mark.parametrize("starts", [[5, None, None], [5, 7, 10]])
def test_files_without_times_or_with_rounded_ones_follow_one_another(parts, starts):
    assert played(Archive(parts, starts, 1.0, Report())) == numbered((5, 12.2))


def test_a_gap_stays_and_an_overlap_counts_once(parts):
    archive = Archive(parts, [0, 1, 60], 1.0, Report())
    assert played(archive) == numbered((0, 3.4), (60, 62.4))
    assert archive.report.notes == ["1.mp4: left out 14 frames that an earlier file has"]
    assert archive.expected_frames(np.inf) == pytest.approx(58)


def test_resuming_at_any_file_gives_the_same_numbers_and_times(parts):
    archive = Archive(parts, [0, 1, 3], 1.0, Report())
    whole = played(archive)
    for clip in {frame.clip for frame in archive.frames()}:
        assert played(archive, clip) == whole[clip.first_frame - 1 :]


def test_a_broken_file_among_others_is_skipped_by_name(parts, tmp_path):
    (tmp_path / "cut.mp4").touch()
    report = Report()
    assert len(survey([parts[0].path, str(tmp_path / "cut.mp4")], None, report)) == 1
    assert "cut.mp4" in report.notes[0]


def test_a_file_that_is_deleted_during_the_run_is_skipped_by_name(parts, tmp_path):
    gone = toys.write_video(tmp_path / "gone.mp4", seconds=1)
    archive = Archive([*survey([str(gone)], None, Report()), parts[0]], [0, None], 1.0, Report())
    gone.unlink()
    assert played(archive) == numbered((1, 3.4))
    assert "gone.mp4: no such file" in archive.report.notes[0]

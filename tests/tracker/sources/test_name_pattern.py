from datetime import UTC, datetime
from pathlib import Path

import pytest

from tracker.sources.name_pattern import NamePattern, likely_pattern

MOMENT = datetime(2026, 5, 17, 14, 30, 5)


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("%Y%m%d_%H%M%S", "cam12_20260517_143005.mp4", MOMENT),
        ("%Y%m%d%H%M%S", "ch01_20260517143005_20260517153005.dav", MOMENT),
        ("%Y-%m-%d/%H/*/%M.%S", "recordings/2026-05-17/14/gate/30.05.mp4", MOMENT),
        ("%d.%m.%y %I.%M.%S %p", "17.05.26 02.30.05 PM.avi", MOMENT),
        ("%s", "gate-1779028205.mkv", MOMENT.replace(tzinfo=UTC)),
        ("%Y%m%dT%H%M%S%z", "20260517T163005+0200.ts", MOMENT.replace(tzinfo=UTC)),
        ("%Y%m%d_%H%M%S", "20261317_143005.mp4", None),
    ],
)
def test_reads_the_first_time_in_a_name(pattern, name, expected):
    assert NamePattern(pattern).read(Path(name)) == expected


@pytest.mark.parametrize("pattern", ["%H%M%S", "YYYYMMDD", "%Y%m%d_%Q", "%Y%m%d_%H%m%S"])
def test_a_pattern_needs_a_date_and_a_time_once_each(pattern):
    with pytest.raises(ValueError, match="%"):
        NamePattern(pattern)


def test_guesses_a_pattern_only_where_a_name_holds_a_time():
    assert likely_pattern("gate 2026-05-17 14.30.05.mp4") == "%Y-%m-%d %H.%M.%S"
    assert likely_pattern("MOT20-01.mp4") is None

from datetime import UTC, datetime

import pytest

from tracker.errors import InputError
from tracker.settings import Settings
from tracker.sources.archive import Part
from tracker.sources.frame import Report
from tracker.sources.timing import place_in_time

NAMED = "%Y%m%d_%H%M%S"


def utc(minute, second=0):
    return datetime(2026, 5, 17, 12, minute, second, tzinfo=UTC)


def place(*cameras, **site):
    """A camera is its files, each a name or a name and a time in its metadata, and its keys."""
    settings = Settings.model_validate(
        {"cameras": [{"name": str(i), **keys} for i, (_, keys) in enumerate(cameras)], **site}
    )
    surveyed = {}
    for index, (files, _) in enumerate(cameras):
        pairs = [(file, None) if isinstance(file, str) else file for file in files]
        surveyed[index] = [Part(name, None, 25, 60, created) for name, created in pairs], Report()
    return place_in_time(settings, surveyed)


def starts(timeline):
    return [archive.starts for archive in timeline.archives.values()]


def test_with_no_times_cameras_begin_together_and_files_follow_one_another():
    timeline = place((["1.mp4", "2.mp4"], {}), (["b.mp4"], {}))
    assert (timeline.origin, starts(timeline)) == (None, [[0, None], [0]])
    assert timeline.starts[1] == "0 s, assumed, since nothing states it"


def test_names_metadata_and_start_meet_in_utc():
    timeline = place(
        (["b_20260517_140500.mp4", "c_20260517_140000.mp4"], {"time_from": NAMED}),
        ([("b.mp4", utc(1))], {"clock_offset": "-1m30s"}),
        (["c.mp4"], {"start": "2026-05-17 08:02:00", "timezone": "America/New_York"}),
        timezone="europe/berlin",
    )
    assert timeline.origin == datetime(2026, 5, 17, 11, 59, 30, tzinfo=UTC)
    assert starts(timeline) == [[30, 330], [0], [150]]
    assert timeline.archives[0].parts[0].path.startswith("c_")
    assert list(timeline.starts.values()) == [
        "2026-05-17 12:00:00 UTC, from the file names",
        "2026-05-17 11:59:30 UTC, from the files' metadata, with a clock offset of -90 s",
        "2026-05-17 12:02:00 UTC, from start",
    ]


def test_offsets_overrule_dates_that_files_happen_to_carry():
    timeline = place(([("a.mp4", utc(40))], {}), ([("b.mp4", utc(1))], {"start": 90}))
    assert (timeline.origin, starts(timeline)) == (None, [[0], [90]])


def test_one_date_in_metadata_beside_files_without_any_is_no_time_at_all():
    timeline = place(([("phone.mp4", utc(40))], {}), (["b.mp4"], {}))
    assert (timeline.origin, starts(timeline)) == (None, [[0], [0]])
    assert "assumed" in timeline.starts[0]


def test_none_ignores_every_written_time():
    files = [("20260517_140000.mp4", utc(0)), ("20260517_150000.mp4", utc(0))]
    assert starts(place((files, {"time_from": "none"}))) == [[0, None]]


@pytest.mark.parametrize(
    ("cameras", "message"),
    [
        ([(["a.mp4"], {"start": "2026-05-17 14:00"}), (["b.mp4"], {})], r"\[1\].start: missing"),
        (
            [([("a.mp4", utc(0))], {}), ([("b.mp4", utc(9))], {}), (["c.mp4"], {})],
            r"cameras\[2\].start: missing, while",
        ),
        ([([("1.mp4", utc(0)), "2.mp4"], {})], "2.mp4 has no time in its metadata"),
        ([([("1.mp4", utc(0)), ("2.mp4", utc(0, 2))], {})], "times of the export"),
        ([(["20260517_140000.mp4", "20260517_150000.mp4"], {})], f'write "{NAMED}"'),
        ([(["20260517_140000.mp4"], {}), (["20260517_150000.mp4"], {})], "seems to hold a time"),
        ([(["a.mp4"], {"time_from": NAMED})], "does not match a.mp4"),
        ([(["a.mp4"], {"time_from": "metadata"})], "no time in its metadata"),
        (
            [(["20261025_023000.mp4"], {"time_from": NAMED, "timezone": "Europe/Berlin"})],
            "the clocks changed",
        ),
        (
            [(["a.mp4"], {"start": "2026-05-17 14:00"}), ([("b.mp4", utc(0))], {})],
            "timezone: missing",
        ),
    ],
)
def test_what_is_ambiguous_is_refused(cameras, message):
    with pytest.raises(InputError, match=message):
        place(*cameras)

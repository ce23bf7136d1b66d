"""The tables that counts come in. Every row is about one class."""

from typing import get_args

from tracker.inference.metadata import Label
from tracker.review.answers import Answer, Rounded


class Row(Answer):
    label: Label


class CameraRow(Row):
    camera: str


class Dwell(Answer):
    """A visit ends after 5 s out of sight."""

    visitors: int
    visits: int
    median_dwell_seconds: Rounded | None
    mean_dwell_seconds: Rounded | None
    longest_dwell_seconds: Rounded | None


class Interval(Answer):
    start_seconds: Rounded
    start_time: str | None


class Total(Row):
    visitors: int
    median_stay_seconds: Rounded | None
    """From an identity's first sighting on the site to its last."""


class CameraCount(Dwell, CameraRow):
    pass


class IntervalCount(Interval, Row):
    visitors: int


class Flow(Row):
    """Transit is from leaving one view to entering the next, and 0 where they overlap."""

    from_camera: str
    to_camera: str
    trips: int
    median_transit_seconds: Rounded
    fastest_transit_seconds: Rounded
    slowest_transit_seconds: Rounded


class ZoneRow(CameraRow):
    zone: str


class ZoneCount(Dwell, ZoneRow):
    inside_now: int


class LineRow(CameraRow):
    line: str
    in_: int
    out: int


class LineCount(LineRow):
    visitors: int


class LineIntervalCount(Interval, LineRow):
    pass


class Counts(Answer):
    interval_seconds: float
    totals: list[Total]
    cameras: list[CameraCount]
    intervals: list[IntervalCount]
    flows: list[Flow]
    zones: list[ZoneCount]
    lines: list[LineCount]
    line_intervals: list[LineIntervalCount]


TABLES: dict[str, type[Row]] = {
    name: kind for name, field in Counts.model_fields.items() for kind in get_args(field.annotation)
}

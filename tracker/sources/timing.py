"""Places all cameras' recordings on one clock. Cameras wrongly taken as simultaneous give wrong
IDs, so what is ambiguous is refused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from tracker.errors import InputError
from tracker.settings import Settings
from tracker.settings.camera import Camera
from tracker.sources.archive import Archive, Part
from tracker.sources.frame import Report
from tracker.sources.name_pattern import NamePattern, likely_pattern
from tracker.sources.stated_times import Stated, name_holds_time, read_stated

Surveyed = tuple[Sequence[Part], Report]


@dataclass(frozen=True, slots=True)
class Timeline:
    origin: datetime | None
    """The UTC time of the run's second 0, if any camera has a date."""
    archives: dict[int, Archive]
    starts: dict[int, str]
    """For each camera, its start and where that came from, in words."""


def place_in_time(settings: Settings, surveyed: Mapping[int, Surveyed]) -> Timeline:
    """For the cameras that are recordings, by their index. An error begins with its key."""
    cameras = {index: settings.cameras[index] for index in surveyed}
    # Where the user gives offsets, a date that a file happens to carry does not overrule them.
    by_offsets = any(isinstance(camera.start, float) for camera in cameras.values())
    # Nor does one date beside files without any, which says nothing of how they lie to each other.
    carried = {parts[0].created for parts, _ in surveyed.values()}
    told = any(camera.start is not None or camera.time_from for camera in cameras.values())
    by_offsets |= None in carried and len(carried) == 2 and not told
    stated = {}
    for index, camera in cameras.items():
        zone = camera.timezone or settings.timezone
        try:
            stated[index] = read_stated(camera, surveyed[index][0], zone, by_offsets)
        except InputError as error:
            raise InputError(f"cameras[{index}].{error}") from None
    _check_together(cameras, stated)
    dates = {
        index: each.start + timedelta(seconds=cameras[index].clock_offset)
        for index, each in stated.items()
        if isinstance(each.start, datetime)
    }
    origin = min(dates.values(), default=None)
    offsets = {
        index: each.start + cameras[index].clock_offset
        if isinstance(each.start, float)
        else (dates[index] - origin).total_seconds()
        if origin
        else cameras[index].clock_offset
        for index, each in stated.items()
    }
    earliest = min([0.0, *offsets.values()])
    origin = origin and origin + timedelta(seconds=earliest)
    archives, words = {}, {}
    for index, each in stated.items():
        start = offsets[index] - earliest
        starts: list[float | None] = [start, *[None] * (len(each.parts) - 1)]
        if each.times:
            starts = [start + (time - each.times[0]).total_seconds() for time in each.times]
        archives[index] = Archive(each.parts, starts, each.slack_seconds, surveyed[index][1])
        when = f"{origin + timedelta(seconds=start):%Y-%m-%d %H:%M:%S} UTC" if origin else None
        words[index] = f"{when or f'{start:g} s'}, {_basis(cameras[index], each)}"
    return Timeline(origin, archives, words)


def _check_together(cameras: Mapping[int, Camera], stated: Mapping[int, Stated]) -> None:
    dated = {index: each for index, each in stated.items() if isinstance(each.start, datetime)}
    if len({each.zoneless for each in dated.values()}) > 1:
        raise InputError("timezone: missing, while some cameras' times have a zone and some do not")
    names = {index: Path(each.parts[0].path).name for index, each in stated.items()}
    patterns = {index: likely_pattern(name) for index, name in names.items()}
    named_times = {
        pattern and NamePattern(pattern).read(Path(names[index]))
        for index, pattern in patterns.items()
    }
    for index, each in stated.items():
        unstated = cameras[index].start is None and cameras[index].time_from is None
        if unstated and patterns[index] and len(named_times) > 1:
            raise name_holds_time(names[index], f"cameras[{index}].")
        if dated and each.start is None:
            other = next(iter(dated))
            raise InputError(
                f"cameras[{index}].start: missing, while cameras[{other}] has a date "
                f"{dated[other].basis}; give it one, or start: 0 if they began together"
            )


def _basis(camera: Camera, stated: Stated) -> str:
    return (
        stated.basis
        + " in this machine's time zone" * stated.zoneless
        + f", with a clock offset of {camera.clock_offset:+g} s" * bool(camera.clock_offset)
    )

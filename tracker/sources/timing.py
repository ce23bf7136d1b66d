"""When each recording began. Cameras wrongly taken as simultaneous give wrong IDs, so what is
ambiguous is refused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

from tracker.errors import InputError
from tracker.settings import Settings
from tracker.settings.camera import Camera
from tracker.sources.archive import Archive, Part
from tracker.sources.frame import Report
from tracker.sources.name_pattern import NamePattern, likely_pattern

Surveyed = tuple[Sequence[Part], Report]


@dataclass(frozen=True, slots=True)
class Timeline:
    origin: datetime | None
    """The UTC time of the run's second 0, if any camera has a date."""
    archives: dict[int, Archive]
    starts: dict[int, str]
    """For each camera, its start and where that came from, in words."""


@dataclass(frozen=True, slots=True)
class _Stated:
    """What one camera's settings and files say."""

    parts: Sequence[Part]
    times: Sequence[datetime] | None
    slack_seconds: float
    start: float | datetime | None
    basis: str
    zoneless: bool
    """Whether `start` was read in this machine's zone, for want of one."""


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
            stated[index] = _read(camera, surveyed[index][0], zone, by_offsets)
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


def _read(camera: Camera, parts: Sequence[Part], zone: str | None, by_offsets: bool) -> _Stated:
    written, slack, basis = _written_times(camera, parts)
    times = None
    if written:
        dated = sorted(
            (
                (_to_utc(time, zone, part.path), part)
                for time, part in zip(written, parts, strict=True)
            ),
            key=lambda pair: pair[0],
        )
        times, parts = [time for time, _ in dated], [part for _, part in dated]
        if camera.time_from is None:
            _check_not_export_times(times, parts)
    if isinstance(camera.start, datetime):
        start, zoneless = _to_utc(camera.start, zone, "start"), not (zone or camera.start.tzinfo)
        return _Stated(parts, times, slack, start, "from start", zoneless)
    if camera.start is not None:
        return _Stated(parts, times, slack, camera.start, "from start", False)
    if times and (camera.time_from or not by_offsets):
        return _Stated(parts, times, slack, times[0], basis, not (zone or written[0].tzinfo))
    return _Stated(parts, times, slack, None, "assumed, since nothing states it", False)


def _written_times(camera: Camera, parts: Sequence[Part]) -> tuple[list[datetime], float, str]:
    """Each part's time or none at all, their resolution in seconds, and where they are from."""
    way, name = camera.time_from, Path(parts[0].path).name
    if way == "none":
        return [], 0.0, ""
    if way not in (None, "metadata"):
        pattern = NamePattern(way or "")
        read = [pattern.read(Path(part.path)) for part in parts]
        if None in read:
            raise InputError(f"time_from: it does not match {parts[read.index(None)].path}")
        return list(filter(None, read)), pattern.resolution_seconds, "from the file names"
    created = [part.created for part in parts]
    if way is None and len(parts) > 1 and likely_pattern(name):
        raise _name_holds_time(name)
    if None in created and (way or any(created)):
        raise InputError(
            f"time_from: {parts[created.index(None)].path} has no time in its metadata; "
            "give a pattern for the file names, or none to play the files one after another"
        )
    return list(filter(None, created)), 1.0, "from the files' metadata"


def _name_holds_time(name: str, place: str = "") -> InputError:
    return InputError(
        f"{place}time_from: missing, and the name {name} seems to hold a time; "
        f'write "{likely_pattern(name)}" to use it, or metadata, or none'
    )


def _check_not_export_times(times: Sequence[datetime], parts: Sequence[Part]) -> None:
    for (time, part), (later, following) in pairwise(zip(times, parts, strict=True)):
        if (later - time).total_seconds() < (part.duration_seconds or 1) / 2:
            raise InputError(
                f"time_from: by their metadata, {part.path} and {Path(following.path).name} "
                "mostly overlap, so those may be the times of the export; write none to play "
                "the files one after another, metadata to trust them, or a pattern for the names"
            )


def _to_utc(time: datetime, zone: str | None, place: str) -> datetime:
    if time.tzinfo:
        return time.astimezone(UTC)
    local = time.replace(tzinfo=ZoneInfo(zone) if zone else None)
    if local.timestamp() != local.replace(fold=1).timestamp():
        raise InputError(
            f"timezone: {time} ({place}) is ambiguous, since the clocks changed then; "
            "give the camera a fixed zone such as Etc/GMT-1, or a start with its offset"
        )
    return local.astimezone(UTC)


def _check_together(cameras: Mapping[int, Camera], stated: Mapping[int, _Stated]) -> None:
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
            raise _name_holds_time(names[index], f"cameras[{index}].")
        if dated and each.start is None:
            other = next(iter(dated))
            raise InputError(
                f"cameras[{index}].start: missing, while cameras[{other}] has a date "
                f"{dated[other].basis}; give it one, or start: 0 if they began together"
            )


def _basis(camera: Camera, stated: _Stated) -> str:
    return (
        stated.basis
        + " in this machine's time zone" * stated.zoneless
        + f", with a clock offset of {camera.clock_offset:+g} s" * bool(camera.clock_offset)
    )

"""What one camera's settings, file names and metadata say of when its recordings began."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

from tracker.errors import InputError
from tracker.settings.camera import Camera
from tracker.sources.archive import Part
from tracker.sources.name_pattern import NamePattern, likely_pattern


@dataclass(frozen=True, slots=True)
class Stated:
    """What one camera's settings and files say."""

    parts: Sequence[Part]
    times: Sequence[datetime] | None
    slack_seconds: float
    start: float | datetime | None
    basis: str
    zoneless: bool
    """Whether `start` was read in this machine's zone, for want of one."""


def read_stated(
    camera: Camera, parts: Sequence[Part], zone: str | None, by_offsets: bool
) -> Stated:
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
        return Stated(parts, times, slack, start, "from start", zoneless)
    if camera.start is not None:
        return Stated(parts, times, slack, camera.start, "from start", False)
    if times and (camera.time_from or not by_offsets):
        return Stated(parts, times, slack, times[0], basis, not (zone or written[0].tzinfo))
    return Stated(parts, times, slack, None, "assumed, since nothing states it", False)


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
        raise name_holds_time(name)
    if None in created and (way or any(created)):
        raise InputError(
            f"time_from: {parts[created.index(None)].path} has no time in its metadata; "
            "give a pattern for the file names, or none to play the files one after another"
        )
    return list(filter(None, created)), 1.0, "from the files' metadata"


def name_holds_time(name: str, place: str = "") -> InputError:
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

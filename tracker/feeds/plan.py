"""Checks every camera's input, and works out what kind of run they make."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from tracker.errors import InputError
from tracker.settings import Settings
from tracker.settings.camera import Camera
from tracker.sources.archive import survey
from tracker.sources.container import check_hardware
from tracker.sources.frame import Report
from tracker.sources.opening import is_live
from tracker.sources.timing import Surveyed, Timeline, place_in_time
from tracker.tracking.given import DetectionFile

_OPENED_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class Plan:
    timeline: Timeline
    """Of the cameras that are recordings. The others are live."""
    files: list[DetectionFile | None]
    live: bool


def make_plan(settings: Settings, origin: str) -> Plan:
    """`origin` is what errors call the settings' source."""

    def inspect(index: int) -> tuple[Surveyed | None, DetectionFile | None]:
        camera = settings.cameras[index]
        with _blaming(f"{origin}: cameras[{index}].source: "):
            surveyed = _survey(camera, settings.hardware_decoding)
        with _blaming(f"{origin}: cameras[{index}]."):
            if surveyed is None:
                _refuse_keys_for_recordings(camera)
            if camera.detections and camera.label not in settings.classes:
                raise InputError(f"class: {camera.label} is not among the classes to track")
        with _blaming(f"{origin}: cameras[{index}].detections: "):
            file = DetectionFile(camera.detections, camera.label) if camera.detections else None
        return surveyed, file

    if settings.hardware_decoding:
        with _blaming(f"{origin}: hardware_decoding: "):
            check_hardware(settings.hardware_decoding)
    with ThreadPoolExecutor(_OPENED_AT_ONCE) as pool:
        found = list(pool.map(inspect, range(len(settings.cameras))))
    recorded = {index: surveyed for index, (surveyed, _) in enumerate(found) if surveyed}
    with _blaming(f"{origin}: "):
        timeline = place_in_time(settings, recorded)
    return Plan(timeline, [file for _, file in found], live=len(recorded) < len(found))


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{place}{error}") from None


def _survey(camera: Camera, hardware: str | None) -> Surveyed | None:
    if not camera.source:
        raise InputError("missing")
    if is_live(camera.source[0], camera.live):
        return None
    report = Report()
    return survey(camera.source, camera.fps, report, hardware), report


def _refuse_keys_for_recordings(camera: Camera) -> None:
    for key in ("start", "time_from", "clock_offset", "detections"):
        if getattr(camera, key):
            raise InputError(f"{key}: applies to recordings; a live source is timed as it arrives")

"""One object's crossings and stays in one camera's view."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from tracker.boxes import Floats, Size, iou
from tracker.counting.shapes import Spot, scaled
from tracker.counting.sides import Direction, LineSide, Step, ZoneSide
from tracker.events.event import Event, Kind
from tracker.events.presence import LEFT_SECONDS
from tracker.inference.metadata import Label
from tracker.settings.camera import Camera

# In sides, where a box's side is the root of its area.
_MARGIN_SIDES = 0.2
_MAX_SIDES_A_SECOND = 4.0
_SAME_SPOT_IOU = 0.6
_PARKED_SECONDS = 10.0
_HIDDEN_SECONDS = 120.0
"""What stood still and then vanished on the spot is taken to be hidden for this long."""


@dataclass(slots=True)
class Passage:
    """A crossing of a line, which has a direction, or a stay in a zone."""

    id: int
    tracklet: int
    """The latest that it was seen in. It belongs to whichever identity that one ends up in."""
    camera: str
    place: str
    direction: Direction | None
    start_seconds: float
    end_seconds: float
    open: bool = False


@dataclass(frozen=True, slots=True)
class Footprint:
    seconds: float
    foot: Spot
    side: float
    box: Floats


@dataclass(slots=True)
class Tally:
    """What has happened since it was last emptied."""

    numbers: Iterator[int]
    events: list[Event] = field(default_factory=list)
    passages: dict[int, Passage] = field(default_factory=dict)


class Walk:
    """A path through any number of tracklets."""

    def __init__(
        self, camera: Camera, size: Size, label: Label, first: Footprint, tally: Tally
    ) -> None:
        self.label, self.last = label, first
        self.identity = self.tracklet = 0
        self._camera, self._tally, self._resting = camera.name, tally, first
        self._lines = {
            line.name: LineSide(*scaled((line.start, line.end), camera, size).tolist())
            for line in camera.lines
        }
        self._zones = {z.name: ZoneSide(scaled(z.polygon, camera, size)) for z in camera.zones}
        self._stays: dict[str, Passage] = {}

    @property
    def parked(self) -> bool:
        return self.last.seconds - self._resting.seconds >= _PARKED_SECONDS

    @property
    def awaited_until(self) -> float:
        return self.last.seconds + (_HIDDEN_SECONDS if self.parked else LEFT_SECONDS)

    def reaches(self, mark: Footprint) -> bool:
        """Whether it can have gone straight there. An ID that jumps has crossed nothing."""
        away = min(max(mark.seconds - self.last.seconds, 0), LEFT_SECONDS)
        reach = mark.side * (1 + _MAX_SIDES_A_SECOND * away)
        return math.dist(mark.foot, self.last.foot) <= reach

    def rests_at(self, mark: Footprint) -> bool:
        return iou(self._resting.box[None], mark.box[None]).item() >= _SAME_SPOT_IOU

    def move(self, mark: Footprint) -> None:
        self.last, margin = mark, _MARGIN_SIDES * mark.side
        if math.dist(mark.foot, self._resting.foot) > 2 * margin:
            self._resting = mark
        for name, line in self._lines.items():
            self._cross(name, line.move(mark.foot, margin, mark.seconds))
        for name, zone in self._zones.items():
            step = zone.move(mark.foot, margin, mark.seconds)
            if step and step.direction == "in":
                self._stays[name] = self._passage(name, None, step.seconds)
                self._tell("entered", name, step.seconds)
            elif step:
                self._exit(name, step.seconds)
        for stay in self._stays.values():
            stay.tracklet, stay.end_seconds, stay.open = self.tracklet, mark.seconds, True
            self._tally.passages[stay.id] = stay

    def end(self) -> None:
        for name, line in self._lines.items():
            self._cross(name, line.leave())
        for name in list(self._stays):
            self._exit(name, self.last.seconds)

    def _cross(self, line: str, step: Step | None) -> None:
        if step:
            crossing = self._passage(line, step.direction, step.seconds)
            self._tally.passages[crossing.id] = crossing
            self._tell("crossed", line, step.seconds, step.direction)

    def _exit(self, zone: str, seconds: float) -> None:
        stay = self._stays.pop(zone)
        stay.end_seconds, stay.open = seconds, False
        self._tally.passages[stay.id] = stay
        self._tell("exited", zone, seconds)

    def _passage(self, place: str, direction: Direction | None, seconds: float) -> Passage:
        number = next(self._tally.numbers)
        return Passage(number, self.tracklet, self._camera, place, direction, seconds, seconds)

    def _tell(self, kind: Kind, place: str, seconds: float, detail: str | None = None) -> None:
        self._tally.events.append(
            Event(kind, seconds, self.label, self.identity, None, self._camera, None, detail, place)
        )

"""What is grouped: a recent tracklet, or the summary of an identity's older ones."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tracker.boxes import Floats

USUAL_STEP_SECONDS = 0.2
"""Between two looks."""
# Older views fade past this weight, so that an identity can follow a change of light.
_MAX_WEIGHT = 200.0
_MAX_VISITS = 8
_SAME_VISIT_SECONDS = 5.0


@dataclass(slots=True)
class Relation:
    """What is known of two pieces, apart from their appearance."""

    support: float = float("-inf")
    """Log-odds that one carries on the other's motion."""
    doubt: float = 0.0
    """Log-odds against, for how far one began from where the other was heading."""
    ground: float = 0.0
    """Log-odds, summed over the moments when both had a position on the ground."""
    moments: float = 0.0
    """How many independent ones those were."""
    clash_seconds: float = 0.0
    """How long they were seen in two places at once."""

    def add(self, other: "Relation") -> None:
        self.support = max(self.support, other.support)
        self.doubt = max(self.doubt, other.doubt)
        self.ground += other.ground
        self.moments += other.moments
        self.clash_seconds += other.clash_seconds


class Look(NamedTuple):
    """A weighted sum of one camera's unit vectors."""

    total: Floats
    weight: float


@dataclass(frozen=True, slots=True)
class Fix:
    """A position on the ground, in metres."""

    seconds: float
    x: float
    y: float
    error: float


@dataclass(slots=True)
class Visit:
    """A stay in one camera's view, with its first and last positions if that is calibrated."""

    camera: int
    start: float
    end: float
    first: Fix | None = None
    last: Fix | None = None


@dataclass(slots=True, eq=False)
class Piece:
    tracklet: int | None
    """None for a summary."""
    identity: int | None = None
    visits: list[Visit] = field(default_factory=list)
    """A tracklet's only one, or a summary's latest few."""
    seconds_in: dict[int, float] = field(default_factory=dict)
    """How long each camera saw it."""
    open: bool = False
    sightings: int = 0
    score_sum: float = 0.0
    moved: bool = False
    """Unlike a post that the detector takes for a person."""
    pinned: bool = False
    """An operator has said whose it is."""
    due: int = 0
    """The number of sightings at which its ID deserves another thought."""
    looks: dict[int, Look] = field(default_factory=dict)
    relations: dict["Piece", Relation] = field(default_factory=dict)

    @classmethod
    def recalled(cls, tracklet: int, identity: int, visit: Visit) -> "Piece":
        """A stored tracklet that had earned an ID. Its sightings are estimated."""
        seconds = visit.end - visit.start + USUAL_STEP_SECONDS
        sightings = round(seconds / USUAL_STEP_SECONDS)
        return cls(
            tracklet,
            identity,
            [visit],
            {visit.camera: seconds},
            sightings=sightings,
            score_sum=sightings,
            moved=True,
        )

    @property
    def anchored(self) -> bool:
        """Whether it goes wherever its ID goes, and the ID with it."""
        return self.tracklet is None or self.pinned

    @property
    def end(self) -> float:
        return self.visits[-1].end

    @property
    def seconds_seen(self) -> float:
        return sum(self.seconds_in.values())

    @property
    def weight(self) -> float:
        return sum(look.weight for look in self.looks.values())

    def relation(self, other: "Piece") -> Relation:
        if not (known := self.relations.get(other)):
            known = self.relations[other] = other.relations[self] = Relation()
        return known

    def add_look(self, camera: int, total: Floats, weight: float) -> None:
        if earlier := self.looks.get(camera):
            total, weight = total + earlier.total, weight + earlier.weight
        if weight > _MAX_WEIGHT:
            total, weight = total * (_MAX_WEIGHT / weight), _MAX_WEIGHT
        self.looks[camera] = Look(total, weight)

    def absorb(self, other: "Piece") -> None:
        """Take over all that is known of `other`, which is then related to nothing."""
        self.visits = _latest_visits(self.visits + other.visits)
        self.sightings += other.sightings
        self.score_sum += other.score_sum
        self.moved |= other.moved
        for camera, seconds in other.seconds_in.items():
            self.seconds_in[camera] = self.seconds_in.get(camera, 0.0) + seconds
        for camera, look in other.looks.items():
            self.add_look(camera, look.total, look.weight)
        for third, relation in other.relations.items():
            if known := self.relations.get(third):
                known.add(relation)
            elif third is not self:
                self.relations[third] = third.relations[self] = relation
        other.detach()

    def detach(self) -> None:
        for other in self.relations:
            del other.relations[self]
        self.relations.clear()


Group = list[Piece]


def _latest_visits(visits: list[Visit]) -> list[Visit]:
    """Join the visits that continue one another, and keep the last few in order of their ends."""
    joined: list[Visit] = []
    for visit in sorted(visits, key=lambda each: (each.camera, each.start)):
        stay = joined[-1] if joined else None
        if stay and stay.camera == visit.camera and visit.start - stay.end < _SAME_VISIT_SECONDS:
            stay.first = stay.first or visit.first
            if visit.end > stay.end:
                stay.end, stay.last = visit.end, visit.last or stay.last
        else:
            joined.append(visit)
    return sorted(joined, key=lambda each: each.end)[-_MAX_VISITS:]

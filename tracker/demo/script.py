"""What happens at the demo's site: its cameras, and who goes where."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracker.demo.cars import ESTATE, HATCHBACK, SALOON, VAN, Car
from tracker.demo.lens import Lens
from tracker.demo.painting import Figure
from tracker.demo.people import Person
from tracker.demo.solids import Pose

SECONDS, FPS, SIZE = 28, 10, (768, 432)


@dataclass(frozen=True, slots=True)
class View:
    name: str
    lens: Lens
    calibrated: bool
    gain: tuple[float, float, float]
    """Each camera has its own exposure and cast."""


@dataclass(frozen=True, slots=True)
class Actor:
    """Goes in a straight line, through `place` at `seconds`."""

    figure: Figure
    place: tuple[float, float]
    seconds: float
    metres_per_second: tuple[float, float]

    def pose(self, seconds: float) -> Pose:
        velocity, elapsed = np.array(self.metres_per_second), seconds - self.seconds
        x, y = self.place + velocity * elapsed
        return Pose(x, y, np.arctan2(velocity[1], velocity[0]), np.hypot(*velocity) * elapsed)


# Eastbound cars face `yard_east`, and then drive away from `gate`.
VIEWS: Sequence[View] = (
    View("yard_west", Lens((-6, -6.5, 5.5), (0, 2.5, 0), 56, SIZE), True, (1, 1, 1)),
    View("yard_east", Lens((10, -6, 5), (2, 2.5, 0), 56, SIZE), True, (0.94, 1, 1.05)),
    View("gate", Lens((20, -5, 5), (28.5, 2, 0), 56, SIZE), False, (1, 0.94, 0.9)),
)
LINKS = (("yard_west", "gate", (0.5, 60)), ("yard_east", "gate", (0.5, 60)))
CAST: Sequence[Actor] = (
    Actor(Person((45, 45, 200), (95, 60, 40)), (-2, 5), 0, (1.4, 0)),
    Actor(
        Person((60, 200, 230), (45, 45, 45), long_hair=True, height_metres=1.66),
        (-5, 7),
        0,
        (1.5, -0.03),
    ),
    Actor(
        Person((190, 110, 40), (150, 175, 190), (70, 90, 125), backpack=(40, 40, 40), girth=1.15),
        (31, 6),
        0,
        (-1.35, 0),
    ),
    Actor(
        Person((235, 235, 235), (60, 90, 60), short_sleeves=True, shorts=True),
        (6, 8),
        0,
        (-1.1, -0.1),
    ),
    Actor(
        Person((70, 150, 60), (110, 110, 110), hair=(80, 130, 165), height_metres=1.85),
        (35, 4.5),
        2,
        (-1.5, 0),
    ),
    Actor(Car((40, 35, 185), SALOON), (0, -1.7), 3, (5, 0)),
    Actor(Car((235, 235, 232), VAN), (0, 1.7), 11, (-5, 0)),
    Actor(Car((170, 90, 35), ESTATE, sunroof=True), (0, -1.7), 14, (5.5, 0)),
    Actor(Car((50, 190, 225), HATCHBACK, hubs=90), (0, -1.7), 20, (5, 0)),
    Actor(Car((60, 62, 60), SALOON), (0, 1.7), 24, (-5.5, 0)),
)

"""A simulated site: camera updates for visitors whose true identities are known.

Appearance is drawn, not measured: vectors share a common part and a camera's cast.
"""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tracker.boxes import Floats
from tracker.inference.embedder import normalised
from tracker.inference.metadata import EmbedderFacts
from tracker.settings import MAX_CAMERAS
from tracker.tracking.updates import FRAME, SIGHTING, CameraUpdate, View

WIDTH = 256
SIZE = (640, 480)
EMBEDDER = EmbedderFacts("simulated", stranger_cosine=0.4)
_COMMON, _CAST, _NOISE = 1.0, 0.4, 0.6
_TRACKLET_SECONDS = 6.0
_VIEW_SECONDS = 0.5
_FOLLOWS_LOG_ODDS, _OTHERS_LOG_ODDS = 6.0, -20.0
_STAY_SECONDS, _WALK_SECONDS = (10, 20), (4, 15)
_LEAVING_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Looks:
    traits: int
    """The directions in which people differ. Strangers' cosines deviate by 1 over its root."""
    pose: float
    """What differs from visit to visit. Two visits have a cosine of 1 / (1 + pose²)."""


DISTINCT = Looks(traits=48, pose=0.35)
ALIKE = Looks(traits=25, pose=0.65)
"""As the associator expects of a real embedder: a deviation of 0.2, and a cosine of 0.7."""


@dataclass(frozen=True, order=True, slots=True)
class Stay:
    """One visitor's time in one camera's view."""

    start: float
    end: float
    camera: int
    visitor: int


@dataclass(slots=True)
class _Walk:
    stay: Stay
    appearance: Floats
    top: float
    tracklet: int = 0
    cut: float = -np.inf
    viewed: float = -np.inf


class Simulation:
    """If `noting`, `stays` maps each tracklet so far to its stay."""

    def __init__(
        self,
        cameras: int,
        rate: float = 6.0,
        fps: int = 0,
        noting: bool = True,
        looks: Looks = DISTINCT,
    ) -> None:
        self._looks = looks
        self._random = np.random.default_rng(0)
        self._cameras, self._rate, self._frames_a_look = cameras, rate, max(round(fps / rate), 1)
        self._basis = np.linalg.qr(self._random.normal(size=(WIDTH, looks.traits)))[0].T
        common, *casts = normalised(self._random.normal(size=(cameras + 1, WIDTH)))
        self._grounds = [_COMMON * common + _CAST * cast for cast in casts]
        self._tracklets = 0
        self._noting = noting
        self.stays: dict[int, Stay] = {}

    def updates(
        self, stays: Iterable[Stay], until: float, since: float = 0
    ) -> Iterator[CameraUpdate]:
        """For stays in order of their starts."""
        coming, walks = iter(stays), [list[_Walk]() for _ in range(self._cameras)]
        following = next(coming, None)
        for look in range(round(since * self._rate), round(until * self._rate)):
            seconds = look / self._rate
            while following and following.start <= seconds:
                walks[following.camera].append(self._walk(following))
                following = next(coming, None)
            for camera, present in enumerate(walks):
                yield self._look(camera, look, present)

    def appearance_of(self, visitor: int, camera: int) -> Floats:
        """On one visit, before each crop's own noise."""
        count = self._looks.traits
        own = normalised(np.random.default_rng([1, visitor]).normal(size=count))
        traits = own + self._looks.pose * normalised(self._random.normal(size=count))
        return self._grounds[camera] + traits @ self._basis

    def _walk(self, stay: Stay) -> _Walk:
        appearance = self.appearance_of(stay.visitor, stay.camera)
        return _Walk(stay, appearance, self._random.uniform(0, SIZE[1] - 120))

    def _look(self, camera: int, look: int, walks: list[_Walk]) -> CameraUpdate:
        seconds = look / self._rate
        ended = [walk.tracklet for walk in walks if walk.stay.end < seconds and walk.tracklet]
        walks[:] = [walk for walk in walks if walk.stay.end >= seconds]
        follows, views, seen = [], [], []
        earlier = [walk.tracklet for walk in walks if walk.tracklet]
        for walk in walks:
            if seconds - walk.cut >= _TRACKLET_SECONDS:
                self._tracklets += 1
                old, walk.tracklet = walk.tracklet, camera + MAX_CAMERAS * self._tracklets
                walk.cut = seconds
                ended += [old] if old else []
                follows += [
                    (walk.tracklet, each, _FOLLOWS_LOG_ODDS if each == old else _OTHERS_LOG_ODDS)
                    for each in earlier
                ]
                if self._noting:
                    self.stays[walk.tracklet] = walk.stay
        for walk in sorted(walks, key=lambda each: each.tracklet):
            left = (seconds - walk.stay.start) / (walk.stay.end - walk.stay.start) * (SIZE[0] - 50)
            seen.append(
                (walk.tracklet, 0, seconds, (left, walk.top, left + 50, walk.top + 120), 0.9, 0)
            )
            if seconds - walk.viewed >= _VIEW_SECONDS - 1e-6:
                walk.viewed = seconds
                noise = self._random.normal(0, _NOISE / WIDTH**0.5, WIDTH)
                vector = normalised(walk.appearance + noise).astype(np.float16).astype(np.float32)
                views.append(View(walk.tracklet, vector, 0.9, None))
        count = self._frames_a_look
        frames = [
            (look * count + 1 - back, seconds - back / count / self._rate, SIZE)
            for back in range(count - 1 if look else 0, -1, -1)
        ]
        return CameraUpdate(
            camera,
            seconds,
            SIZE,
            np.array(frames, FRAME),
            True,
            np.array(seen, SIGHTING),
            tuple(follows),
            tuple(views),
            tuple(sorted(ended)),
        )


def passers_by(
    count: int, seconds: float, cameras: int, also: Iterable[Stay] = ()
) -> Iterator[Stay]:
    """Visitors 1 to `count`, evenly spread, each in view for 4 to 8 s; merged with `also`."""
    random = np.random.default_rng(2)
    stays = (
        Stay(start, start + random.uniform(4, 8), visitor % cameras, visitor)
        for visitor in range(1, count + 1)
        for start in [(visitor - 1) * seconds / count]
    )
    return heapq.merge(stays, sorted(also))


def grid_links(cameras: int) -> list[tuple[int, int]]:
    """The neighbours when cameras stand in a square, row by row."""
    side = math.ceil(cameras**0.5)
    across = [(camera - 1, camera) for camera in range(cameras) if camera % side]
    return across + [(camera - side, camera) for camera in range(side, cameras)]


def wanderers(cameras: int, in_view: int, seconds: float) -> list[Stay]:
    """Visitors who walk between neighbours in a grid, so that about `in_view` are in each view."""
    random, links = np.random.default_rng(3), grid_links(cameras)
    neighbours: list[list[int]] = [[] for _ in range(cameras)]
    for first, second in links + [link[::-1] for link in links]:
        neighbours[first].append(second)
    arrivals = cameras * in_view / np.mean(_STAY_SECONDS) * _LEAVING_SHARE  # a second
    lead = 5 * (np.mean(_STAY_SECONDS) + np.mean(_WALK_SECONDS)) / _LEAVING_SHARE
    stays = []
    for visitor, start in enumerate(np.arange(-lead, seconds, 1 / arrivals).tolist(), start=1):
        camera = int(random.integers(cameras))
        for _ in range(random.geometric(_LEAVING_SHARE)):
            end = start + random.uniform(*_STAY_SECONDS)
            if end > 0 and start < seconds:
                stays.append(Stay(start, end, camera, visitor))
            start = end + random.uniform(*_WALK_SECONDS)
            camera = neighbours[camera][random.integers(len(neighbours[camera]))]
    return sorted(stays)

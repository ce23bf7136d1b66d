"""Positions on the ground, each with its uncertainty, and what they say about two tracklets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracker.association.pieces import Fix, Piece
from tracker.boxes import Floats, Size, sides
from tracker.inference.metadata import Label
from tracker.settings.camera import Camera


@dataclass(frozen=True, slots=True)
class Build:
    """How a class occupies and crosses the ground."""

    offset_metres: float
    """How far two cameras' foot points of one object differ, with their calibration's error."""
    room_square_metres: float
    """The area in which a different object would be."""
    usual_speed: float
    top_speed: float
    """Metres a second."""

    @property
    def near_metres(self) -> float:
        """Cameras whose objects are all further apart than this are not compared."""
        return _NEAR_OFFSETS * self.offset_metres


BUILDS: dict[Label, Build] = {
    "person": Build(offset_metres=0.18, room_square_metres=60, usual_speed=1.0, top_speed=8),
    "vehicle": Build(offset_metres=1.5, room_square_metres=1500, usual_speed=8.0, top_speed=60),
}
_FOOT_ERROR = np.array([0.08, 0.04])  # of the box's width and height
_HIDDEN_FOOT_ERROR = 0.06
_CUT_OFF_FOOT_ERROR = 0.5
_TOGETHER_SECONDS = 0.6  # positions this close in time count as simultaneous
# A position this old still supports a new tracklet that starts where it was heading.
_HANDOVER_SECONDS, _HANDOVER_BIAS = 3.0, -2.0
_INDEPENDENT_SECONDS = 0.7  # a foot point's error lasts about this long
_FIRST_STEP_SECONDS = 0.5  # what a first position counts for
_OUTLIERS = 0.03
_RIVALRY = 0.05  # all of it would count the crowd twice, since the prior knows its size
_MOST_COMPARED = 24  # the nearest, for each position
# Two places at once: apart by this many deviations, and by this many `offset_metres`.
_FAR_ERRORS, _FAR_OFFSETS = 6.0, 16.0
_NEAR_OFFSETS = 80.0


def ground_numbers(cameras: Sequence[Camera]) -> np.ndarray:
    """Equal for the cameras that share a ground."""
    return np.unique([camera.ground for camera in cameras], return_inverse=True)[1]


def to_ground(homography: Floats, boxes: Floats, size: Size) -> tuple[Floats, Floats]:
    """Where boxes stand (N, 2), and their projective depths (N,): infinite above the horizon."""
    feet = np.column_stack([boxes[:, ::2].mean(axis=1), boxes[:, 3], np.ones(len(boxes))])
    mapped = feet @ homography.T
    # A homography's sign is arbitrary, but the bottom of a picture shows the ground.
    valid = mapped[:, 2] * (homography[2] @ (size[0] / 2, size[1], 1)) > 0
    depths = np.where(valid, mapped[:, 2], np.inf)
    return mapped[:, :2] / depths[:, None], depths


def foot_points(
    homography: Floats, sightings: np.ndarray, size: Size
) -> tuple[Floats, Floats, np.ndarray]:
    """Ground positions (N, 2), their covariances (N, 2, 2), and which lie below the horizon."""
    boxes = sightings["box"].astype(float)
    points, depths = to_ground(homography, boxes, size)
    jacobians = (homography[:2, :2] - points[:, :, None] * homography[2, :2]) / depths[
        :, None, None
    ]
    shares = np.tile(_FOOT_ERROR, (len(boxes), 1))
    shares[:, 1] += _HIDDEN_FOOT_ERROR * sightings["hidden"]
    shares[:, 1] += _CUT_OFF_FOOT_ERROR * (boxes[:, 3] > 0.99 * size[1])
    spread = jacobians * (shares * sides(boxes))[:, None]
    return points, spread @ spread.transpose(0, 2, 1), np.isfinite(depths)


@dataclass(slots=True)
class _Mover:
    seconds: float
    point: Floats
    covariance: Floats
    velocity: Floats
    followed_seconds: float = 0.0


class Ground:
    """Compares each new position with the latest ones of nearby cameras on the same ground."""

    def __init__(self, cameras: Sequence[Camera], label: Label) -> None:
        self._cameras = cameras
        self._build = BUILDS[label]
        self._movers: dict[int, dict[Piece, _Mover]] = defaultdict(dict)
        self._grounds = ground_numbers(cameras)
        self._extents = np.full((2, len(cameras), 2), np.nan)
        """The low and high corners of what each camera saw in its last look."""

    def observe(self, camera: int, pieces: list[Piece], sightings: np.ndarray, size: Size) -> None:
        setup = self._cameras[camera]
        if not setup.calibrated:
            return
        seconds, movers = float(sightings["seconds"][0]), self._movers[camera]
        for stale in [p for p, m in movers.items() if seconds - m.seconds > _HANDOVER_SECONDS]:
            del movers[stale]
        points, covariances, valid = foot_points(setup.homography_at(size), sightings, size)
        covariances += self._build.offset_metres**2 * np.eye(2)
        pieces = [piece for piece, ok in zip(pieces, valid, strict=True) if ok]
        points, covariances = points[valid], covariances[valid]
        if pieces and (others := self._near(camera, seconds, points)):
            self._compare(seconds, pieces, points, covariances, others, movers)
        for piece, point, covariance in zip(pieces, points, covariances, strict=True):
            movers[piece] = _moved(movers.get(piece), seconds, point, covariance)
            visit = piece.visits[0]
            x, y = point.tolist()
            visit.last = Fix(seconds, x, y, float(np.sqrt(covariance.trace())))
            visit.first = visit.first or visit.last

    def forget(self, piece: Piece) -> None:
        self._movers[piece.visits[0].camera].pop(piece, None)

    def _near(self, camera: int, seconds: float, points: Floats) -> dict[Piece, _Mover]:
        low, high = self._extents[:, camera] = points.min(axis=0), points.max(axis=0)
        gaps = np.maximum(self._extents[0] - high, low - self._extents[1]).max(axis=1)
        near = (gaps <= self._build.near_metres) & (self._grounds == self._grounds[camera])
        return {
            piece: mover
            for other in np.flatnonzero(near).tolist()
            if other != camera
            for piece, mover in self._movers[other].items()
            if seconds - mover.seconds <= _HANDOVER_SECONDS
        }

    def _compare(
        self,
        seconds: float,
        pieces: list[Piece],
        points: Floats,
        covariances: Floats,
        others: dict[Piece, _Mover],
        movers: dict[Piece, _Mover],
    ) -> None:
        ages = seconds - np.array([mover.seconds for mover in others.values()])
        expected = np.array([m.point + m.velocity * (seconds - m.seconds) for m in others.values()])
        drift = (self._build.usual_speed * ages)[:, None, None] ** 2 * np.eye(2)
        total = covariances[:, None] + np.array([m.covariance for m in others.values()]) + drift
        offsets = points[:, None] - expected
        errors, spread = _mahalanobis(offsets, total)
        # A position as vague as the whole room says nothing either way.
        likeness = np.exp(-errors / 2) / spread * (self._build.room_square_metres + spread)
        cameras = np.array([other.visits[0].camera for other in others])
        together = ages <= _TOGETHER_SECONDS
        odds = np.log(likeness / (1 + _RIVALRY * _rivals(likeness * together, cameras)) + _OUTLIERS)
        far = (errors > _FAR_ERRORS**2) & (
            np.linalg.norm(offsets, axis=2) > _FAR_OFFSETS * self._build.offset_metres
        )
        listed = list(others)
        for row, piece in enumerate(pieces):
            step = seconds - movers[piece].seconds if piece in movers else 0.0
            # Each of the two cameras reports the pair, so each counts half.
            shares = together * min(step or _FIRST_STEP_SECONDS, _INDEPENDENT_SECONDS) / 2
            columns = np.flatnonzero(together | ((odds[row] > 0) & (not step)))
            columns = columns[errors[row, columns].argsort(kind="stable")[:_MOST_COMPARED]]
            found = (each[columns].tolist() for each in (odds[row], far[row], shares))
            for column, evidence, apart, share in zip(columns.tolist(), *found, strict=True):
                relation = piece.relation(listed[column])
                relation.ground += evidence * share / _INDEPENDENT_SECONDS
                relation.moments += share / _INDEPENDENT_SECONDS
                relation.clash_seconds += share * apart
                if not step and evidence > 0:
                    relation.support = evidence + _HANDOVER_BIAS


def _mahalanobis(offsets: Floats, covariances: Floats) -> tuple[Floats, Floats]:
    """The squared distances in deviations, and the areas that the covariances spread over."""
    (x, y), (xx, xy, _, yy) = offsets.T, covariances.reshape(*offsets.shape[:2], 4).T
    determinants = xx * yy - xy**2
    errors = (yy * x**2 - 2 * xy * x * y + xx * y**2) / determinants
    return errors.T, 2 * np.pi * np.sqrt(determinants.T)


def _rivals(likeness: Floats, cameras: np.ndarray) -> Floats:
    """For each pair, how well either would do with someone else in the other's camera.

    In a crowd many stand near enough, so what counts is being the nearest.
    """
    in_that_camera = likeness @ (cameras[:, None] == cameras)
    return np.maximum(np.maximum(in_that_camera, likeness.sum(axis=0)) - likeness, 0)


def _moved(before: _Mover | None, seconds: float, point: Floats, covariance: Floats) -> _Mover:
    if before is None:
        return _Mover(seconds, point, covariance, np.zeros(2))
    step = seconds - before.seconds
    followed = min(before.followed_seconds + step, max(step, 1.0))
    velocity = before.velocity + (point - before.point - before.velocity * step) / followed
    return _Mover(seconds, point, covariance, velocity, followed)

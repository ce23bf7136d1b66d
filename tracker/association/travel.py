"""Whether there was time to get from one visit to another: by the links, and over the ground."""

from collections.abc import Sequence

import numpy as np

from tracker.association.ground import BUILDS, ground_numbers
from tracker.association.pieces import Fix, Group, Visit
from tracker.boxes import Floats
from tracker.inference.metadata import Label
from tracker.settings import Settings

_ERRORS_ALLOWED = 5.0
_NO_FIX = Fix(0.0, np.nan, np.nan, np.nan)


class Travel:
    def __init__(self, settings: Settings, label: Label) -> None:
        count = len(settings.cameras)
        number = {name: index for index, name in enumerate(settings.names)}
        self._limits = np.full((2, count, count), np.nan, np.float32)
        for link in settings.links:
            here, there = number[link.origin], number[link.destination]
            self._limits[:, here, there] = self._limits[:, there, here] = link.seconds
        self.linked = np.isfinite(self._limits[0])
        """For each pair of cameras."""
        self._has_links = bool(settings.links)
        self._grounds = ground_numbers(settings.cameras)
        self._calibrated = any(camera.calibrated for camera in settings.cameras)
        self._build = BUILDS[label]

    def judge(self, groups: Sequence[Group], loose: int) -> tuple[np.ndarray, np.ndarray]:
        """For each pair of groups, one of which is among the first `loose`: whether a trip is too
        fast, and whether one is on time."""
        too_fast, on_time = np.zeros((2, len(groups), len(groups)), bool)
        if not (self._has_links or self._calibrated):
            return too_fast, on_time
        visits = [visit for group in groups for piece in group for visit in piece.visits]
        owners = np.array(
            [row for row, group in enumerate(groups) for p in group for _ in p.visits]
        )
        cameras, own = np.array([v.camera for v in visits]), slice(owners.searchsorted(loose))

        def mark(pairs: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
            pairs[owners[rows], owners[columns]] = pairs[owners[columns], owners[rows]] = True

        if self._has_links:
            starts, ends = np.array([(visit.start, visit.end) for visit in visits]).T
            rows, columns = self.linked[cameras[own]][:, cameras].nonzero()
            gaps = np.maximum(starts[rows] - ends[columns], starts[columns] - ends[rows]).clip(0)
            least, most = self._limits[:, cameras[rows], cameras[columns]]
            for pairs, found in (
                (too_fast, gaps < least),
                (on_time, (least <= gaps) & (gaps <= most)),
            ):
                mark(pairs, rows[found], columns[found])
        if self._calibrated:
            grounds = self._grounds[cameras]
            compared = (grounds[own, None] == grounds) & (cameras[own, None] != cameras)
            mark(too_fast, *(compared & self._outrun(visits, own)).nonzero())
        return too_fast, on_time

    def _outrun(self, visits: Sequence[Visit], own: slice) -> np.ndarray:
        """Whether each of some visits and each other one are out of each other's reach."""
        first, last = (
            np.array([(fix.seconds, fix.x, fix.y, fix.error) for fix in fixes]).T
            for fixes in (
                [visit.first or _NO_FIX for visit in visits],
                [visit.last or _NO_FIX for visit in visits],
            )
        )
        came, left = first[:, own, None], last[:, own, None]
        return (
            ((left[0] <= first[0]) & (self._shortfall(left, first) > 0))
            | ((last[0] <= came[0]) & (self._shortfall(came, last) > 0))
            # Nearer than this, `Ground` has weighed them moment by moment.
            | (self._shortfall(left, last) > self._build.near_metres)
        )

    def _shortfall(self, here: Floats, there: Floats) -> Floats:
        """The metres between two fixes that top speed leaves uncovered."""
        reach = self._build.top_speed * np.abs(here[0] - there[0])
        reach += _ERRORS_ALLOWED * (here[3] + there[3])
        return np.hypot(here[1] - there[1], here[2] - there[2]) - reach

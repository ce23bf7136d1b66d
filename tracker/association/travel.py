"""Whether there was time to get from one visit to another: by the links, and over the ground."""

from collections.abc import Sequence

import numpy as np

from tracker.association.ground import BUILDS
from tracker.association.pieces import Fix, Group, Visit
from tracker.inference.metadata import Label
from tracker.settings import Settings

_ERRORS_ALLOWED = 5.0
_NO_FIX = Fix(0.0, np.nan, np.nan, np.nan)


class Travel:
    def __init__(self, settings: Settings, label: Label) -> None:
        count = len(settings.cameras)
        number = {name: index for index, name in enumerate(settings.names)}
        self._limits = np.full((2, count, count), np.nan) if settings.links else None
        for link in settings.links:
            assert self._limits is not None
            here, there = number[link.origin], number[link.destination]
            self._limits[:, here, there] = self._limits[:, there, here] = link.seconds
        self._grounds = np.unique([c.ground for c in settings.cameras], return_inverse=True)[1]
        self._calibrated = any(camera.calibrated for camera in settings.cameras)
        self._top_speed = BUILDS[label].top_speed

    def judge(self, groups: Sequence[Group]) -> tuple[np.ndarray, np.ndarray]:
        """For each pair of groups: whether a trip is too fast, and whether one is on time."""
        too_fast, on_time = np.zeros((2, len(groups), len(groups)), bool)
        if self._limits is None and not self._calibrated:
            return too_fast, on_time
        visits = [visit for group in groups for piece in group for visit in piece.visits]
        owners = np.array(
            [row for row, group in enumerate(groups) for p in group for _ in p.visits]
        )
        cameras = np.array([visit.camera for visit in visits])

        def mark(pairs: np.ndarray, found: np.ndarray) -> None:
            rows, columns = np.nonzero(found | found.T)
            pairs[owners[rows], owners[columns]] = True

        if self._limits is not None:
            starts, ends = np.array([(visit.start, visit.end) for visit in visits]).T
            gaps = np.maximum(starts - ends[:, None], 0)
            gaps = np.maximum(gaps, gaps.T)
            least, most = self._limits[:, cameras[:, None], cameras]
            mark(too_fast, gaps < least)
            mark(on_time, (gaps >= least) & (gaps <= most))
        if self._calibrated:
            grounds = self._grounds[cameras]
            compared = (grounds[:, None] == grounds) & (cameras[:, None] != cameras)
            mark(too_fast, compared & self._outrun(visits))
        return too_fast, on_time

    def _outrun(self, visits: Sequence[Visit]) -> np.ndarray:
        """Whether each visit's last position is out of reach of each later visit's first."""

        def table(fixes: list[Fix]) -> np.ndarray:
            return np.array([(fix.seconds, fix.x, fix.y, fix.error) for fix in fixes]).T

        left, x, y, error = table([visit.last or _NO_FIX for visit in visits])[..., None]
        came, x2, y2, error2 = table([visit.first or _NO_FIX for visit in visits])
        reach = self._top_speed * (came - left) + _ERRORS_ALLOWED * (error + error2)
        return (came >= left) & (np.hypot(x2 - x, y2 - y) > reach)

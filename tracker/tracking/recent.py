"""One camera's last few seconds: enough to give boxes and present IDs to its newest frames."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from tracker.boxes import Size
from tracker.tracking.paths import CONTEXT_SECONDS, boxes_in_frames
from tracker.tracking.updates import SIGHTING, CameraUpdate, joined

_PREDICTED_SECONDS = 0.6


class RecentSightings:
    def __init__(self, looks_a_second: float) -> None:
        self._looks = deque([(-np.inf, np.empty(0, SIGHTING))])
        self.size: Size = (0, 0)
        self._ahead_seconds = max(_PREDICTED_SECONDS, 1.5 / looks_a_second)

    def add(self, update: CameraUpdate) -> None:
        self._looks.append((update.seconds, update.sightings))
        while self._looks[0][0] < update.seconds - CONTEXT_SECONDS:
            self._looks.popleft()
        self.size = update.size

    def rows(
        self, frames: np.ndarray, identities: Mapping[int, int | None], unconfirmed: bool = False
    ) -> np.ndarray:
        """`ROW` records for `FRAME` records.

        With `unconfirmed`, what the last look saw without an ID is included, under the negative
        of its tracklet's number.
        """
        sightings = joined([each for _, each in self._looks])
        tracklets = sightings["tracklet"]
        owners = np.array([identities.get(tracklet) or 0 for tracklet in tracklets.tolist()], int)
        if unconfirmed:
            in_view = np.isin(tracklets, self._looks[-1][1]["tracklet"])
            owners = np.where(in_view & (owners == 0), -tracklets, owners)
        known = owners != 0
        return boxes_in_frames(
            frames, sightings[known], owners[known], self.size, self._ahead_seconds
        )

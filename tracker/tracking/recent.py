"""One camera's last few seconds: enough to give boxes and present IDs to its newest frames."""

from collections.abc import Mapping

import numpy as np

from tracker.boxes import Size
from tracker.tracking.paths import CONTEXT_SECONDS, boxes_in_frames
from tracker.tracking.updates import SIGHTING, CameraUpdate, joined

_PREDICTED_SECONDS = 0.6


class RecentSightings:
    def __init__(self, looks_a_second: float) -> None:
        self._sightings = np.empty(0, SIGHTING)
        self._last_look = np.inf
        self.size: Size = (0, 0)
        self._ahead_seconds = max(_PREDICTED_SECONDS, 1.5 / looks_a_second)

    def add(self, update: CameraUpdate) -> None:
        kept = self._sightings[self._sightings["seconds"] >= update.seconds - CONTEXT_SECONDS]
        self._sightings = joined([kept, update.sightings])
        self.size, self._last_look = update.size, update.seconds

    def rows(
        self, frames: np.ndarray, identities: Mapping[int, int | None], unconfirmed: bool = False
    ) -> np.ndarray:
        """`ROW` records for `FRAME` records.

        With `unconfirmed`, what the last look saw without an ID is included, under the negative
        of its tracklet's number.
        """
        tracklets = self._sightings["tracklet"]
        owners = np.array([identities.get(tracklet) or 0 for tracklet in tracklets.tolist()], int)
        if unconfirmed:
            in_view = np.isin(tracklets, tracklets[self._sightings["seconds"] == self._last_look])
            owners = np.where(in_view & (owners == 0), -tracklets, owners)
        known = owners != 0
        return boxes_in_frames(
            frames, self._sightings[known], owners[known], self.size, self._ahead_seconds
        )

"""Running totals since this start, for summary.json and the metrics."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from tracker.boxes import Floats
from tracker.sources.frame import Report
from tracker.tracking.updates import CameraUpdate

LAG_BOUNDS_SECONDS = np.concatenate([np.arange(1, 21) / 20, [1.5, 2, 3, 5, 10, np.inf]])
_LAG_BOUNDS = LAG_BOUNDS_SECONDS.tolist()


@dataclass(slots=True)
class CameraFigures:
    last_frame: int = 0
    """Its number, which counts on across restarts."""
    report: Report = field(default_factory=Report)
    totals: Counter[str] = field(default_factory=Counter)
    up: bool = False
    failure: str | None = None
    lags: np.ndarray = field(default_factory=lambda: np.zeros(len(LAG_BOUNDS_SECONDS), int))
    """How many frames were published within each bound but not the one before."""

    def add(self, update: CameraUpdate) -> None:
        totals = self.totals
        if len(update.frames):
            self.last_frame, self.up = int(update.frames["number"][-1]), True
            totals["decoded_frames"] += len(update.frames)
        if update.looked:
            totals["looks"] += 1
            totals["boxes"] += len(update.sightings)
            totals["crops"] += len(update.views)
            for name, amount in update.work.items():
                totals[name] += amount  # type: ignore[assignment]
        if update.change:
            self.up, self.failure = update.change.failure is None, update.change.failure
            totals["reconnects"] += self.up and totals["decoded_frames"] > 0

    def counts(self) -> Counter[str]:
        """The totals, with what the source counted."""
        lost, dropped = self.report.lost_frames, self.report.dropped_frames
        return Counter({**self.totals, "lost_frames": lost, "dropped_frames": dropped})

    def add_lags(self, seconds: Floats) -> None:
        for lag in seconds.tolist():
            self.lags[bisect_left(_LAG_BOUNDS, lag)] += 1
            self.totals["lag_seconds"] += lag

    def lag_bound(self, share: float) -> float | None:
        """The least bound within which this share of frames was published, if any is."""
        bound = LAG_BOUNDS_SECONDS[np.searchsorted(self.lags.cumsum(), share * self.lags.sum())]
        return float(bound) if self.lags.any() and np.isfinite(bound) else None

"""The part of a run that a question is about: a class, a camera and a stretch of time."""

import math
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from tracker.errors import InputError
from tracker.inference.metadata import LABELS, Label
from tracker.settings.fields import MAX_SECONDS, to_seconds
from tracker.store.reader import StoreReader


@dataclass(frozen=True, slots=True)
class Selection:
    label: Label | None = None
    camera: int | None = None
    """Its row in the store."""
    since: float = -math.inf
    until: float = math.inf

    @classmethod
    def read(
        cls,
        store: StoreReader,
        label: Label | None = None,
        camera: str | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> "Selection":
        first = _moment(store, "since", since) if since else -math.inf
        last = _moment(store, "until", until) if until else math.inf
        if first > last:
            raise InputError("until: should not be before since")
        return cls(label, store.camera_row(camera) if camera else None, first, last)

    def covers(self, tracklets: np.ndarray) -> np.ndarray:
        """Which `TRACKLET` records have an identity, and lie at least partly within it."""
        chosen = tracklets["identity"] > 0
        chosen &= (tracklets["end"] >= self.since) & (tracklets["start"] <= self.until)
        if self.label:
            chosen &= tracklets["label"] == LABELS.index(self.label)
        if self.camera:
            chosen &= tracklets["camera"] == self.camera
        return chosen


def on_site(store: StoreReader, moment: datetime) -> datetime:
    """In the run's `timezone`, or else this machine's, which is also that of a bare time."""
    zone = ZoneInfo(store.settings.timezone) if store.settings.timezone else None
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(zone)


def _moment(store: StoreReader, key: str, text: str) -> float:
    try:
        if "-" not in text[1:5]:
            return float(np.clip(to_seconds(text), -MAX_SECONDS, MAX_SECONDS))  # type: ignore[call-overload]
        moment = on_site(store, datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        raise InputError(
            f'{key}: "{text[:40]}" is not a time; write seconds into the run, 15m, 1h30m, '
            "or a date and time such as 2026-05-17 14:30"
        ) from None
    if store.origin is None:
        raise InputError(f"{key}: this run has no date; write seconds into it, or 15m or 1h30m")
    return (moment - store.origin).total_seconds()

"""Cuts a stretch of a run into equal intervals that begin on round times of the site's clock."""

import math

import numpy as np

from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.review.selection import Selection, on_site
from tracker.settings.fields import MAX_SECONDS, to_seconds
from tracker.store.reader import StoreReader

MAX_INTERVALS = 1000
_USUAL_INTERVALS = 48
_ROUND_SECONDS = (1, 5, 10, 30, 60, 300, 900, 3600, 6 * 3600, 86_400, 7 * 86_400, 91 * 86_400)


class Intervals:
    """`length` is a duration such as 15m. By default it suits the stretch."""

    def __init__(self, store: StoreReader, selection: Selection, length: str | None) -> None:
        first, last = store.span()
        first, last = max(first, selection.since), min(last, selection.until)
        suited = (each for each in _ROUND_SECONDS if last - first <= each * _USUAL_INTERVALS)
        self.seconds = _read(length) if length else next(suited, MAX_SECONDS)
        lead = 0.0
        if store.origin:
            local = on_site(store, store.origin)
            lead = local.timestamp() + (local.utcoffset() or local - local).total_seconds()
        self._first = first - (first + lead) % self.seconds
        self.count = math.floor((last - self._first) / self.seconds) + 1 if first <= last else 0
        if self.count > MAX_INTERVALS:
            raise InputError(
                f"interval: that makes {self.count}, past the limit of {MAX_INTERVALS}; "
                "choose a longer one, or less time"
            )
        starts = [self._first + index * self.seconds for index in range(self.count)]
        self.starts = [{"start_seconds": s, "start_time": store.time_of(s)} for s in starts]

    def index_of(self, seconds: Floats) -> np.ndarray:
        return np.clip((seconds - self._first) // self.seconds, 0, max(self.count - 1, 0)).astype(
            int
        )


def _read(length: str) -> float:
    try:
        seconds = to_seconds(length)
    except ValueError as error:
        raise InputError(f"interval: {error}") from None
    if not (isinstance(seconds, float) and 1 <= seconds <= MAX_SECONDS):
        raise InputError(f"interval: should be from 1 to {MAX_SECONDS} seconds")
    return seconds

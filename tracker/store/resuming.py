"""Whether a run may carry on in a store, and the clock that it then runs on."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tracker.errors import InputError
from tracker.settings import Settings
from tracker.store import database
from tracker.store.reader import StoreReader

_CURE = "choose another folder, or add --overwrite"
_DEFINING = ("cameras", "classes", "models", "tracking", "timezone")
_LEAST_PAUSE_SECONDS = 0.01


class LiveClock:
    """Seconds since `origin`. Once started it ignores the wall clock, which may be stepped.

    It starts after `not_before`, even if the wall clock has gone back since the last run.
    """

    def __init__(self, origin: datetime, not_before: float) -> None:
        seconds = (datetime.now(UTC) - origin).total_seconds()
        self.started = max(seconds, not_before + _LEAST_PAUSE_SECONDS, 0.0)
        self._zero = time.monotonic() - self.started

    def __call__(self) -> float:
        return time.monotonic() - self._zero


def check_resumable(path: Path, settings: Settings, live: bool) -> None:
    """A live run may change anything. A replay must still be the same job."""
    if database.is_blank(path):
        return
    with closing(StoreReader(path)) as store:
        was_live, saved = store.facts["live"] == "1", json.loads(store.facts["settings"])
    if was_live != live:
        kinds = ("a replay", "a live run")
        raise InputError(
            f"{path.parent}: holds {kinds[was_live]}, which {kinds[live]} cannot resume; {_CURE}"
        )
    present = settings.model_dump(mode="json", by_alias=True)
    for key in () if live else _DEFINING:
        if place := _difference(saved.get(key, present[key]), present[key], key):
            raise InputError(f"{path.parent}: its run had another value for {place}; {_CURE}")


def _difference(old: Any, new: Any, place: str) -> str | None:
    if isinstance(old, dict) and isinstance(new, dict):
        inner = (_difference(old[key], new[key], f"{place}.{key}") for key in old if key in new)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        inner = (_difference(old[i], new[i], f"{place}[{i}]") for i in range(len(old)))
    else:
        return None if old == new else place
    return next(filter(None, inner), None)

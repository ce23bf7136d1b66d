"""Who is in which camera's view: the source of `appeared`, `handed_off` and `left`."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tracker.events.event import Event
from tracker.inference.metadata import LABELS, Label
from tracker.settings import Settings
from tracker.tracking.updates import CameraUpdate

LEFT_SECONDS = 5.0
"""Longer than someone is usually hidden behind another."""


@dataclass(frozen=True, slots=True)
class LastSeen:
    identity: int
    label: Label
    camera: str
    seconds: float


class Presence:
    def __init__(self, settings: Settings) -> None:
        self._names = settings.names
        self._remember = settings.remembered_seconds
        self._most = settings.association.max_identities * len(settings.classes)
        # Both run from the longest unseen.
        self._in_view: OrderedDict[tuple[int, str], LastSeen] = OrderedDict()
        self._latest: OrderedDict[int, LastSeen] = OrderedDict()

    def restore(self, latest: Iterable[LastSeen], in_view: Iterable[LastSeen]) -> None:
        self._latest.update((seen.identity, seen) for seen in latest)
        self._in_view.update(((seen.identity, seen.camera), seen) for seen in in_view)

    def take(self, update: CameraUpdate, identities: Mapping[int, int | None]) -> list[Event]:
        events = self.expire(update.seconds)
        camera = self._names[update.camera]
        for tracklet, label in update.sightings[["tracklet", "label"]].tolist():
            if (identity := identities.get(tracklet)) is None:
                continue
            now = LastSeen(identity, LABELS[label], camera, update.seconds)
            before = self._latest.pop(identity, None)
            if not self._in_view.pop((identity, camera), None):
                events.append(_entry(now, before))
            self._latest[identity] = self._in_view[identity, camera] = now
        return events

    def expire(self, seconds: float) -> list[Event]:
        """`left` for those unseen for long enough by this time. Its time is their last sighting."""
        events = []
        while self._in_view and _oldest(self._in_view) < seconds - LEFT_SECONDS:
            _, seen = self._in_view.popitem(last=False)
            events.append(
                Event("left", seen.seconds, seen.label, seen.identity, camera=seen.camera)
            )
        while self._latest and (
            len(self._latest) > self._most or _oldest(self._latest) < seconds - self._remember
        ):
            self._latest.popitem(last=False)
        return events

    def forget(self, identity: int) -> None:
        """For a number that is merged away or erased. No `left` follows for it."""
        self._latest.pop(identity, None)
        for key in [key for key in self._in_view if key[0] == identity]:
            del self._in_view[key]


def _oldest(sightings: Mapping[int, LastSeen] | Mapping[tuple[int, str], LastSeen]) -> float:
    return next(iter(sightings.values())).seconds


def _entry(now: LastSeen, before: LastSeen | None) -> Event:
    origin = before.camera if before and before.camera != now.camera else None
    kind = "handed_off" if origin else "appeared"
    return Event(kind, now.seconds, now.label, now.identity, camera=now.camera, from_camera=origin)  # type: ignore[arg-type]

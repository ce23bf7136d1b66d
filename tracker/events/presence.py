"""Who is in which camera's view: the source of `appeared`, `handed_off` and `left`."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from tracker.events.event import Event
from tracker.inference.metadata import LABELS, Label
from tracker.settings import Settings
from tracker.tracking.updates import CameraUpdate

LEFT_SECONDS = 5.0
"""Longer than someone is usually hidden behind another."""
SETTLE_SECONDS = 1.0
"""A first match rests on a crop or two, so an arrival is told once it has been solved again."""


@dataclass(slots=True)
class LastSeen:
    identity: int
    label: Label
    camera: str
    seconds: float


class Presence:
    """`identities` is the associator's own mapping from tracklets to their present IDs."""

    def __init__(self, settings: Settings, identities: Mapping[int, int | None]) -> None:
        self._identities = identities
        self._arriving: OrderedDict[int, tuple[float, LastSeen]] = OrderedDict()
        """By tracklet and oldest first: when it got an ID, and its last sighting."""
        self._names = settings.names
        self._remember = settings.remembered_seconds
        self._most = settings.association.max_identities * len(settings.classes)
        # Both run from the longest unseen.
        self._in_view: OrderedDict[tuple[int, str], LastSeen] = OrderedDict()
        self._latest: OrderedDict[int, LastSeen] = OrderedDict()
        self._cameras_of: dict[int, set[str]] = defaultdict(set)
        """The keys of `_in_view`, by identity."""

    def restore(self, latest: Iterable[LastSeen], in_view: Iterable[LastSeen]) -> None:
        self._latest.update((seen.identity, seen) for seen in latest)
        for seen in in_view:
            self._enter(seen)

    def take(self, update: CameraUpdate) -> list[Event]:
        events = self.expire(update.seconds)
        camera = self._names[update.camera]
        for row, tracklet in enumerate(update.sightings["tracklet"].tolist()):
            if not (identity := self._identities.get(tracklet)):
                continue
            if seen := self._in_view.get((identity, camera)):
                seen.seconds = update.seconds
                self._see(seen)
            else:
                label = LABELS[update.sightings["label"][row]]
                since = self._arriving.get(tracklet, (update.seconds,))[0]
                self._arriving[tracklet] = since, LastSeen(identity, label, camera, update.seconds)
        return events

    def expire(self, seconds: float) -> list[Event]:
        """The arrivals that have settled by this time, and `left` for those long unseen."""
        events = []
        while self._arriving and next(iter(self._arriving.values()))[0] <= seconds - SETTLE_SECONDS:
            tracklet, (since, seen) = self._arriving.popitem(last=False)
            identity = self._identities.get(tracklet)
            if identity and (identity, seen.camera) not in self._in_view:
                seen = replace(seen, identity=identity)
                events.append(_entry(seen, since, self._latest.get(identity)))
                self._enter(seen)
                self._see(seen)
        while self._in_view and _oldest(self._in_view) < seconds - LEFT_SECONDS:
            _, seen = self._in_view.popitem(last=False)
            self._cameras_of[seen.identity].remove(seen.camera)
            if not self._cameras_of[seen.identity]:
                del self._cameras_of[seen.identity]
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
        for camera in self._cameras_of.pop(identity, ()):
            del self._in_view[identity, camera]

    def _enter(self, seen: LastSeen) -> None:
        self._in_view[seen.identity, seen.camera] = seen
        self._cameras_of[seen.identity].add(seen.camera)

    def _see(self, now: LastSeen) -> None:
        self._latest[now.identity] = now
        self._latest.move_to_end(now.identity)
        self._in_view.move_to_end((now.identity, now.camera))


def _oldest(sightings: Mapping[int, LastSeen] | Mapping[tuple[int, str], LastSeen]) -> float:
    return next(iter(sightings.values())).seconds


def _entry(seen: LastSeen, seconds: float, before: LastSeen | None) -> Event:
    event = Event("appeared", seconds, seen.label, seen.identity, camera=seen.camera)
    if before and before.camera != seen.camera:
        return replace(event, kind="handed_off", from_camera=before.camera)
    return event

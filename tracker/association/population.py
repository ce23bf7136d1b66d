"""One class's identities: a window of tracklets that is solved again and again, and a memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from tracker.association.appearance import Appearance
from tracker.association.ground import Ground
from tracker.association.grouping import Evidence, agglomerate
from tracker.association.memory import Memory
from tracker.association.numbering import events_of, number_groups
from tracker.association.pieces import Group, Piece
from tracker.association.sight import Tracklets, clashes
from tracker.association.traffic import Traffic, census_of
from tracker.association.travel import Travel
from tracker.events.event import Event
from tracker.inference.metadata import LABELS, Label
from tracker.settings import Settings
from tracker.tracking.updates import CameraUpdate

_REVISE_SECONDS = 1.0
_EXTEND_SECONDS = 0.2
_MAX_CLOSED_TRACKLETS = 400  # in a crowd the window is shortened, to bound the cost of a solve
_CONFIRM_SIGHTINGS = 3
# A new ID needs enough good crops to rule out everyone known, or else a long time in view.
_CONFIRM_WEIGHT, _CONFIRM_SECONDS = 2.2, 5.0
# While it is in view, fewer crops will do if no rival is likelier than these log-odds.
_EARLY_WEIGHT, _RULED_OUT = 0.5, -4.0


class Population:
    def __init__(
        self, settings: Settings, label: Label, strangers: float | None, fresh: Callable[[], int]
    ) -> None:
        """`strangers` is the embedder's stranger cosine, if there is one. `fresh` makes an ID."""
        self.tracklets = Tracklets(settings.tracking.sure_score)
        self.memory = Memory()
        self._settings = settings
        self._label = label
        self._described = strangers is not None
        self._fresh = fresh
        self.appearance = Appearance(strangers or 0.0, label)
        self._ground = Ground(settings.cameras, label)
        self._travel = Travel(settings, label)
        self._revised = self._extended = -np.inf
        self._news = False
        self._prior = self._traffic([], 0.0)

    @property
    def identities(self) -> int:
        """How many are known. Any thread may ask."""
        recent = {piece.identity for piece in list(self.tracklets.pieces.values())}
        return len(self.memory) + sum(each not in self.memory for each in recent if each)

    def take(self, update: CameraUpdate, elapsed: float) -> list[Event]:
        """Add an update's evidence, and solve if that is due by the site's clock `elapsed`."""
        self.tracklets.close(update.camera, update.ended, elapsed)
        sightings = update.sightings[update.sightings["label"] == LABELS.index(self._label)]
        seen = self._observe(update, sightings) if len(sightings) else []
        if elapsed - self._revised >= _REVISE_SECONDS:
            self._revised = self._extended = elapsed
            return self.revise(update.seconds)
        if elapsed - self._extended >= _EXTEND_SECONDS and any(p.identity is None for p in seen):
            self._extended = elapsed
            self._extend()
        return []

    def revise(self, seconds: float) -> list[Event]:
        """Group the whole window anew."""
        news, self._news = self._news, False
        if not (news and (present := self._present_groups())):
            return []
        self._prior = self._traffic(present, seconds)
        pieces = [piece for group in present for piece in group] + self._recalled(present, present)
        seeds: dict[int | Piece | None, Group] = defaultdict(list)
        for piece in pieces:
            seeds[piece.identity if piece.anchored else piece].append(piece)
        groups, rivals = self._solve(list(seeds.values()), loose=len(seeds))
        numbers = number_groups(groups, list(map(self._confirmed, groups, rivals)), self._fresh)
        events = events_of(groups, numbers, seconds, self._label)
        self._name(groups, numbers)
        return events

    def settle(self, seconds: float, elapsed: float) -> list[int]:
        """Fold the tracklets that have left the window into their summaries, and return them."""
        pieces = self.tracklets.pieces
        window = min(self._settings.association.window, self._settings.remembered_seconds)
        old = self.tracklets.closed_before(elapsed - window, _MAX_CLOSED_TRACKLETS)
        for piece in old:
            self.tracklets.settle(piece)
            self._ground.forget(piece)
            if piece.identity is None:
                piece.detach()
            else:
                self.summarise(piece.identity, piece)
        self.memory.forget(
            before=seconds - self._settings.remembered_seconds,
            most=self._settings.association.max_identities,
            spared={piece.identity for piece in pieces.values()},
        )
        return [piece.tracklet for piece in old if piece.tracklet is not None]

    def restore(
        self,
        calibration: dict[str, Any] | None,
        pieces: Iterable[Piece],
        unsettled: Mapping[int, Sequence[tuple[int, int, float]]],
    ) -> None:
        """Take up an earlier run's tracklets, in order of their starts, as summaries.

        The `unsettled` ones, each with what it follows, are instead open to revision again.
        """
        if calibration:
            self.appearance.restore(calibration, self._settings.names)
        summaries: dict[int, Piece] = {}
        holders: dict[Piece, Piece] = {}
        in_view: dict[int, list[Piece]] = defaultdict(list)
        recent = []
        for piece in pieces:
            assert piece.identity is not None
            self.appearance.recall(piece)
            visit = piece.visits[0]
            if piece.tracklet in unsettled:
                recent.append(holder := piece)
            else:
                holder = summaries.setdefault(piece.identity, Piece(None, piece.identity))
                holder.absorb(replace(piece, visits=[replace(visit)]))
            others = [other for other in in_view[visit.camera] if other.end >= visit.start]
            for other, seconds in zip(others, clashes([piece], others)[0].tolist(), strict=True):
                # Two tracklets in the window show their clash by their times.
                if holders[other] is not holder and not (
                    holder.tracklet and holders[other].tracklet
                ):
                    holder.relation(holders[other]).clash_seconds += seconds
            in_view[visit.camera], holders[piece] = [*others, piece], holder
        for summary in summaries.values():
            self.memory.put(summary, self.appearance.describe([[summary]])[0][0])
        self.tracklets.reopen(recent, [each for listed in unsettled.values() for each in listed])

    def forget(self, identity: int) -> list[Piece]:
        """Drop all that is known of an identity, and return its tracklets in the window."""
        pieces = [piece for piece in self.tracklets.pieces.values() if piece.identity == identity]
        for piece in pieces:
            self.tracklets.drop(piece)
            self._ground.forget(piece)
        for piece in filter(None, [*pieces, self.memory.take(identity)]):
            piece.detach()
        return pieces

    def summarise(self, identity: int, piece: Piece) -> None:
        summary = self.memory.take(identity) or Piece(None, identity)
        summary.absorb(piece)
        self.memory.put(summary, self.appearance.describe([[summary]])[0][0])

    def _observe(self, update: CameraUpdate, sightings: np.ndarray) -> list[Piece]:
        self._news = True
        seen = self.tracklets.extend(update.camera, sightings)
        self.tracklets.follow(update)
        self._ground.observe(update.camera, seen, sightings, update.size)
        known = self.tracklets.pieces
        if views := [view for view in update.views if view.tracklet in known]:
            self.appearance.observe(update.camera, views, seen)
            for view in views:
                known[view.tracklet].add_look(update.camera, view.vector * view.weight, view.weight)
        return seen

    def _extend(self) -> None:
        """Place the tracklets that have no ID, and leave the others as they are."""
        present = self._present_groups()
        unnamed = [group for group in present if group[0].identity is None]
        named = [group for group in present if group[0].identity is not None]
        named += [[summary] for summary in self._recalled(present, unnamed)]
        grown, confirmed = [], []
        for group, rival in zip(*self._solve(unnamed + named, loose=len(unnamed)), strict=True):
            if any(piece.identity is None for piece in group):
                grown.append(group)
                confirmed.append(self._confirmed(group, rival))
        self._name(grown, number_groups(grown, confirmed, self._fresh))

    def _solve(self, groups: list[Group], loose: int) -> tuple[list[Group], list[float]]:
        caution = self._settings.association.caution
        return agglomerate(
            Evidence(groups, loose, self.appearance, self._travel, self._prior, caution)
        )

    def _name(self, groups: list[Group], numbers: list[int | None]) -> None:
        for group, number in zip(groups, numbers, strict=True):
            for piece in group:
                if piece.tracklet is not None:
                    piece.identity = number
                elif piece.identity and number and piece.identity != number:
                    self.memory.take(piece.identity)
                    self.summarise(number, piece)

    def _present_groups(self) -> list[Group]:
        """The window's tracklets as they are grouped now, each identity with its summary."""
        groups: dict[int | Piece, Group] = defaultdict(list)
        for piece in self.tracklets.pieces.values():
            key = piece.identity or piece
            if key not in groups and (summary := self.memory.get(piece.identity)):
                groups[key].append(summary)
            groups[key].append(piece)
        return list(groups.values())

    def _recalled(self, present: list[Group], sought: list[Group]) -> list[Piece]:
        """Summaries with no tracklet in the window that resemble a sought group in view."""
        here = {group[0] for group in present}
        if len(self.memory) == sum(piece.tracklet is None for piece in here):
            return []
        vectors, weights = self.appearance.describe([g for g in sought if any(p.open for p in g)])
        return [s for s in self.memory.nearest(vectors[weights > 0]) if s not in here]

    def _traffic(
        self, present: list[Group], seconds: float
    ) -> Callable[[tuple[int, ...]], Traffic]:
        named = [group for group in present if group[0].identity]
        census = self.memory.census.copy()
        census.subtract(census_of([group[:1] for group in named if group[0].tracklet is None]))
        census.update(census_of(named))
        crowds = self.memory.crowds(seconds, len(self._settings.cameras))
        for group in named:
            if group[0].tracklet is not None:
                crowds[group[-1].visits[0].camera] += 1
        return cache(partial(Traffic, census=census, crowds=crowds, label=self._label))

    def _confirmed(self, group: Group, rival_log_odds: float) -> bool:
        """Whether there is enough to call it an object, and to know that it is a new one."""
        sightings = sum(piece.sightings for piece in group)
        weight, in_view = sum(piece.weight for piece in group), any(p.open for p in group)
        return (
            sightings >= _CONFIRM_SIGHTINGS
            and any(piece.convincing for piece in group)
            and sum(p.score_sum for p in group) >= self._settings.tracking.start_score * sightings
            and (
                not self._described
                or weight >= _CONFIRM_WEIGHT
                or (weight >= _EARLY_WEIGHT and rival_log_odds < _RULED_OUT and in_view)
                or sum(piece.seconds_seen for piece in group) >= _CONFIRM_SECONDS
            )
        )

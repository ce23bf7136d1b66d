"""One class's identities: a window of tracklets that is solved again and again, and a memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import deepcopy

import numpy as np

from tracker.association.appearance import Appearance
from tracker.association.ground import Ground
from tracker.association.grouping import Evidence, agglomerate
from tracker.association.neighbourhoods import Neighbourhoods
from tracker.association.numbering import events_of, is_confirmed, number_groups
from tracker.association.pieces import Group, Piece
from tracker.association.roster import Roster
from tracker.association.sight import Tracklets
from tracker.association.traffic import Traffic, cameras_of, first_shares
from tracker.association.travel import Travel
from tracker.events.event import Event
from tracker.inference.metadata import LABELS, Label
from tracker.settings import Settings
from tracker.tracking.updates import CameraUpdate

_REVISE_SECONDS = 1.0
_EXTEND_SECONDS = 0.2
_CROWD_EXTEND_SECONDS = 0.5  # each search of a large memory costs much the same, however many ask
# Past this many tracklets, and this many for each open one, the window is shortened.
_MAX_CLOSED_TRACKLETS, _MAX_CLOSED_FOR_AN_OPEN = 400, 2
_MAX_WHOLE_TRACKLETS = 800
"""A larger window is solved a neighbourhood at a time, since the whole costs its size squared."""


class Population:
    def __init__(
        self, settings: Settings, label: Label, strangers: float | None, fresh: Callable[[], int]
    ) -> None:
        """`strangers` is the embedder's stranger cosine, if there is one. `fresh` makes an ID."""
        self.roster = Roster(len(settings.cameras))
        self.memory = self.roster.memory
        self.tracklets = Tracklets(self.roster)
        self._settings = settings
        self._label = label
        self._described = strangers is not None
        self._fresh = fresh
        self.appearance = Appearance(strangers or 0.0, label, len(settings.cameras))
        self._ground = Ground(settings.cameras, label)
        self._travel = Travel(settings, label)
        self._neighbourhoods = Neighbourhoods(self.roster, self.appearance, self._travel.linked)
        self._first_shares = first_shares(self._travel.linked)
        self._revised = self._extended = -np.inf
        self._news = False
        self._prior = self._traffic([], 0.0)

    @property
    def _crowded(self) -> bool:
        return len(self.tracklets.pieces) > _MAX_WHOLE_TRACKLETS

    def take(self, update: CameraUpdate, elapsed: float) -> list[Event]:
        """Add an update's evidence, and solve if that is due by the site's clock `elapsed`."""
        self.tracklets.close(update.camera, update.ended, elapsed)
        sightings = update.sightings_of(LABELS.index(self._label))
        seen = self._observe(update, sightings) if len(sightings) else []
        if elapsed - self._revised >= _REVISE_SECONDS:
            self._revised = self._extended = elapsed
            return self.revise(update.seconds)
        wait = _CROWD_EXTEND_SECONDS if self._crowded else _EXTEND_SECONDS
        if elapsed - self._extended >= wait and any(p.identity is None for p in seen):
            self._extended = elapsed
            return self._extend(update.seconds)
        return []

    def revise(self, seconds: float) -> list[Event]:
        """Group the window anew: all of it, or in a crowd what is in question."""
        news, self._news = self._news, False
        if self._crowded:
            self._prior = self._traffic([], seconds)
            return self._extend(seconds)
        if not (news and (present := self.roster.grouped(self.tracklets.pieces.values()))):
            return []
        self._prior = self._traffic(present, seconds)
        return self._regroup(present + self._recalled(present), [], seconds)

    def settle(self, seconds: float, elapsed: float) -> list[int]:
        """Fold the tracklets that have left the window into their summaries, and return them."""
        window = min(self._settings.association.window, self._settings.remembered_seconds)
        most = max(_MAX_CLOSED_TRACKLETS, _MAX_CLOSED_FOR_AN_OPEN * self.tracklets.open_count)
        old = self.tracklets.closed_before(elapsed - window, most)
        for piece in old:
            self.tracklets.settle(piece)
            self._ground.forget(piece)
            if piece.identity is None:
                piece.detach()
        self.summarise((piece.identity, piece) for piece in old if piece.identity)
        self.memory.forget(
            before=seconds - self._settings.remembered_seconds,
            most=self._settings.association.max_identities,
            spared=self.roster.members,
        )
        return [piece.tracklet for piece in old if piece.tracklet is not None]

    def forget(self, identity: int) -> list[Piece]:
        """Drop all that is known of an identity, and return its tracklets in the window."""
        pieces = list(self.roster.members.get(identity, []))
        for piece in pieces:
            self.tracklets.drop(piece)
            self._ground.forget(piece)
        for piece in filter(None, [*pieces, self.memory.take(identity)]):
            piece.detach()
        return pieces

    def summarise(self, pieces: Iterable[tuple[int, Piece]]) -> None:
        """Fold pieces that are outside the window into the summaries of these identities."""
        identities: dict[int, None] = {}
        for identity, piece in pieces:
            self.memory.absorb(identity, piece)
            identities[identity] = None
        self._describe(identities)

    def _describe(self, identities: Iterable[int]) -> None:
        if groups := [self.roster.group(identity) for identity in identities]:
            self.memory.gallery.put(groups, *self.appearance.describe(groups))

    def _observe(self, update: CameraUpdate, sightings: np.ndarray) -> list[Piece]:
        self._news = True
        seen = self.tracklets.extend(update.camera, sightings)
        self.tracklets.follow(update)
        self._ground.observe(update.camera, seen, sightings, update.size)
        known = self.tracklets.pieces
        if views := [view for view in update.views if view.tracklet in known]:
            self.appearance.observe(update.camera, update.seconds, views, seen)
            for view in views:
                known[view.tracklet].add_look(update.camera, view.vector * view.weight, view.weight)
        return seen

    def _extend(self, seconds: float) -> list[Event]:
        """Place the tracklets that have no ID, and in a crowd those whose ID is in question."""
        if self._crowded:
            batches = self._neighbourhoods.around(self.tracklets.take_due(), self._prior)
            return [event for batch in batches for event in self._regroup(*batch, seconds)]
        present = self.roster.grouped(self.tracklets.pieces.values())
        unnamed = [group for group in present if group[0].identity is None]
        named = [group for group in present if group[0].identity is not None]
        return self._regroup(unnamed, named + self._recalled(unnamed), seconds)

    def _regroup(self, loose: list[Group], rivals: list[Group], seconds: float) -> list[Event]:
        """Take the `loose` groups apart, and join their pieces to each other or to whole rivals."""
        seeds: dict[int | Piece | None, Group] = defaultdict(list)
        for piece in (pieces := dict.fromkeys(piece for group in loose for piece in group)):
            seeds[piece.identity if piece.anchored else piece].append(piece)
        evidence = Evidence(
            [*seeds.values(), *rivals],
            len(seeds),
            self.appearance,
            self._travel,
            self._prior,
            self._settings.association.caution,
        )
        groups, confirmed, scores = [], [], self._settings.tracking
        for group, rival in zip(*agglomerate(evidence), strict=True):
            if any(piece in pieces for piece in group):
                groups.append(group)
                confirmed.append(is_confirmed(group, rival, scores, self._described))
        numbers = number_groups(groups, confirmed, self._fresh)
        events = events_of(groups, numbers, seconds, self._label)
        self._name(groups, numbers)
        return events

    def _name(self, groups: list[Group], numbers: list[int | None]) -> None:
        for group, number in zip(groups, numbers, strict=True):
            for piece in group:
                if piece.tracklet is not None:
                    self.roster.name(piece, number)
                elif piece.identity and number and piece.identity != number:
                    self.memory.take(piece.identity)
                    self.summarise([(number, piece)])
        if self._crowded:
            self._describe(filter(None, numbers))

    def _recalled(self, sought: list[Group]) -> list[Group]:
        """Summaries with no tracklet in the window that resemble a sought group in view."""
        members = self.roster.members
        if len(self.memory) == sum(identity in self.memory for identity in members):
            return []
        vectors, weights = self.appearance.describe([g for g in sought if any(p.open for p in g)])
        alike = self.memory.gallery.nearest(vectors[weights > 0])
        return [self.roster.group(identity) for identity in alike if identity not in members]

    def _traffic(self, present: list[Group], seconds: float) -> Traffic:
        """From the memory, and what these groups in the window add to it."""
        census = deepcopy(self.memory.census)
        crowds = self.memory.gallery.crowds(seconds, len(self._settings.cameras))
        for group in (group for group in present if group[0].identity):
            census.change([] if group[0].tracklet else cameras_of(group[:1]), cameras_of(group))
            if group[0].identity not in self.memory.gallery:
                crowds[group[-1].visits[0].camera] += 1
        return Traffic(census, self._first_shares, crowds, self._label)

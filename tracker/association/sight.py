"""Keeps the recent tracklets up to date, with what one camera alone says about them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from tracker.association.pieces import USUAL_STEP_SECONDS, Piece, Visit
from tracker.association.roster import Roster
from tracker.boxes import Floats
from tracker.tracking.updates import CameraUpdate

_MAX_STEP_SECONDS = 1.0  # a longer wait between sightings was an empty view
_MOVED_SIDES = 0.5
# The motion model is overconfident, so only a share of its log-odds counts, for or against.
_SUPPORT_GAIN, _SUPPORT_BIAS = 0.7, -1.0
_DOUBT_GAIN, _MAX_DOUBT = 0.15, 3.0
# A tracklet is due for a second thought after this many sightings, and then ever more rarely.
_FIRST_DUE, _FIRST_DUE_WITH_ID = 3, 9
_DUE_GROWTH, _DUE_GROWTH_WITH_ID = 1.5, 2.5


class Tracklets:
    """The tracklets of one class that are still open to revision."""

    def __init__(self, roster: Roster) -> None:
        self.pieces: dict[int, Piece] = {}
        self._roster = roster
        self._seen_by: dict[int, dict[Piece, None]] = defaultdict(dict)
        self._due: dict[Piece, None] = {}
        self._open: dict[int, dict[Piece, list[float]]] = defaultdict(dict)
        """For each camera, its open tracklets and the first box of each."""
        self._closed: dict[Piece, float] = {}
        self._last_look: dict[int, float] = {}

    @property
    def open_count(self) -> int:
        return len(self.pieces) - len(self._closed)

    def extend(self, camera: int, sightings: np.ndarray) -> list[Piece]:
        """Add one look's sightings, and return the piece of each."""
        seconds = float(sightings["seconds"][0])
        waited = seconds - self._last_look.get(camera, -np.inf)
        step = waited if waited <= _MAX_STEP_SECONDS else USUAL_STEP_SECONDS
        self._last_look[camera] = seconds
        first_boxes, pieces = self._open[camera], []
        tracklets, scores = sightings["tracklet"].tolist(), sightings["score"].tolist()
        for row, (tracklet, score) in enumerate(zip(tracklets, scores, strict=True)):
            if not (piece := self.pieces.get(tracklet)):
                visits = [Visit(camera, seconds, seconds)]
                piece = Piece(tracklet, None, visits, {camera: 0.0}, open=True, due=_FIRST_DUE)
                self.pieces[tracklet], first_boxes[piece] = piece, sightings["box"][row].tolist()
                self._seen_by[camera][piece] = None
            piece.visits[0].end = seconds
            piece.seconds_in[camera] += step
            piece.sightings += 1
            piece.score_sum += score
            if not piece.moved:
                piece.moved = _moved(first_boxes[piece], sightings["box"][row].tolist())
            if piece.sightings >= piece.due:
                self._due[piece] = None
            pieces.append(piece)
        return pieces

    def take_due(self) -> list[Piece]:
        """Those that have grown enough since they were last taken, or ended without a thought."""
        due, self._due = list(self._due), {}
        for piece in due:
            growth = _DUE_GROWTH_WITH_ID if piece.identity else _DUE_GROWTH
            piece.due = round(growth * piece.sightings) + _FIRST_DUE
        return due

    def follow(self, update: CameraUpdate) -> None:
        """Relate new tracklets to those that they may continue, and lend them that one's ID."""
        if not (offers := self._relate(update.follows)):
            return
        in_view = {piece.identity for piece in self._open[update.camera]}
        for _, new, old in sorted(offers, reverse=True):
            piece, identity = self.pieces[new], self.pieces[old].identity
            if piece.identity is None and identity not in in_view:
                self._roster.name(piece, identity)
                piece.due = _FIRST_DUE_WITH_ID
                in_view.add(identity)

    def reopen(self, pieces: list[Piece], follows: Iterable[tuple[int, int, float]]) -> None:
        """Take back an earlier run's last tracklets, which have all ended."""
        self.pieces |= {piece.tracklet: piece for piece in pieces if piece.tracklet}
        self._closed |= {piece: piece.end for piece in sorted(pieces, key=lambda each: each.end)}
        for piece in pieces:
            self._seen_by[piece.visits[0].camera][piece] = self._due[piece] = None
            self._roster.enrol(piece)
        self._relate(follows)

    def _relate(self, follows: Iterable[tuple[int, int, float]]) -> list[tuple[float, int, int]]:
        """Returns the support, new tracklet and old one of each pair that motion favours."""
        offers = []
        for new, old, odds in follows:
            if new in self.pieces and old in self.pieces:
                relation = self.pieces[new].relation(self.pieces[old])
                relation.support = _SUPPORT_GAIN * odds + _SUPPORT_BIAS
                relation.doubt = min(max(-_DOUBT_GAIN * odds, 0.0), _MAX_DOUBT)
                if relation.support > 0:
                    offers.append((relation.support, new, old))
        return offers

    def close(self, camera: int, tracklets: tuple[int, ...], elapsed: float) -> None:
        for piece in filter(None, map(self.pieces.get, tracklets)):
            piece.open = False
            del self._open[camera][piece]
            self._closed[piece] = elapsed
            if piece.identity is None or piece.sightings < _FIRST_DUE_WITH_ID:
                self._due[piece] = None

    def drop(self, piece: Piece) -> None:
        assert piece.tracklet is not None
        del self.pieces[piece.tracklet]
        self._closed.pop(piece, None)
        self._due.pop(piece, None)
        self._open[piece.visits[0].camera].pop(piece, None)
        del self._seen_by[piece.visits[0].camera][piece]
        self._roster.dismiss(piece)

    def closed_before(self, elapsed: float, most_kept: int) -> list[Piece]:
        """The tracklets that closed before a time, and the oldest past a number."""
        count = sum(closed < elapsed for closed in self._closed.values())
        return list(self._closed)[: max(count, len(self._closed) - most_kept)]

    def settle(self, piece: Piece) -> None:
        """Stop revising a closed tracklet, and write down its clashes before its times blur."""
        self.drop(piece)
        for other, seconds in seconds_together(piece, self._seen_by[piece.visits[0].camera]):
            piece.relation(other).clash_seconds += seconds


def seconds_together(piece: Piece, others: Iterable[Piece]) -> Iterator[tuple[Piece, float]]:
    """`clashes` for one tracklet that has ended, and those of its own camera that it met."""
    start, end = piece.visits[0].start, piece.visits[0].end
    for other in others:
        visit = other.visits[0]
        if visit.start <= end and start <= visit.end:
            yield other, min(end, visit.end) - max(start, visit.start) + USUAL_STEP_SECONDS


def clashes(first: list[Piece], second: list[Piece]) -> Floats:
    """Seconds for which one camera saw both of two tracklets, (N, M). Endless if it still does."""

    def spans(pieces: list[Piece]) -> Floats:
        rows = [(p.visits[0].camera, p.visits[0].start, p.visits[0].end, p.open) for p in pieces]
        return np.fromiter(chain.from_iterable(rows), float).reshape(-1, 4).T

    (camera, start, end, going), (camera2, start2, end2, going2) = (
        spans(first)[..., None],
        spans(second),
    )
    shared = np.minimum(end, end2) - np.maximum(start, start2)
    seconds = np.where(going * going2 > 0, np.inf, shared + USUAL_STEP_SECONDS)
    return np.where((camera == camera2) & (shared >= 0), seconds, 0.0)


def _moved(first: list[float], box: list[float]) -> bool:
    """Both edges must shift the same way: a box that only grows or shrinks has not moved."""
    for low, high in (0, 2), (1, 3):
        least = _MOVED_SIDES * (first[high] - first[low])
        shifts = box[low] - first[low], box[high] - first[high]
        if min(shifts) > least or max(shifts) < -least:
            return True
    return False

"""Keeps the recent tracklets up to date, with what one camera alone says about them."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np

from tracker.association.pieces import USUAL_STEP_SECONDS, Piece, Visit
from tracker.boxes import Floats, sides
from tracker.tracking.updates import CameraUpdate

_MAX_STEP_SECONDS = 1.0  # a longer wait between sightings was an empty view
_MOVED_SIDES = 0.5
# The motion model is overconfident, so only a share of its log-odds counts, for or against.
_SUPPORT_GAIN, _SUPPORT_BIAS = 0.7, -1.0
_DOUBT_GAIN, _MAX_DOUBT = 0.15, 3.0


class Tracklets:
    """The tracklets of one class that are still open to revision."""

    def __init__(self, sure_score: float) -> None:
        self.pieces: dict[int, Piece] = {}
        self._sure_score = sure_score
        self._open: dict[int, dict[Piece, Floats]] = defaultdict(dict)
        """For each camera, its open tracklets and the first box of each."""
        self._closed: dict[Piece, float] = {}
        self._last_look: dict[int, float] = {}

    def extend(self, camera: int, sightings: np.ndarray) -> list[Piece]:
        """Add one look's sightings, and return the piece of each."""
        seconds = float(sightings["seconds"][0])
        waited = seconds - self._last_look.get(camera, -np.inf)
        step = waited if waited <= _MAX_STEP_SECONDS else USUAL_STEP_SECONDS
        self._last_look[camera] = seconds
        first_boxes, pieces = self._open[camera], []
        for tracklet, box, score in zip(
            sightings["tracklet"].tolist(),
            sightings["box"],
            sightings["score"].tolist(),
            strict=True,
        ):
            if tracklet not in self.pieces:
                visit = Visit(camera, seconds, seconds)
                self.pieces[tracklet] = Piece(tracklet, None, [visit], {camera: 0.0}, open=True)
                first_boxes[self.pieces[tracklet]] = box
            piece = self.pieces[tracklet]
            piece.visits[0].end = seconds
            piece.seconds_in[camera] += step
            piece.sightings += 1
            piece.score_sum += score
            if not piece.convincing:
                piece.convincing = score >= self._sure_score or _moved(first_boxes[piece], box)
            pieces.append(piece)
        return pieces

    def follow(self, update: CameraUpdate) -> None:
        """Relate new tracklets to those that they may continue, and lend them that one's ID."""
        offers = self._relate(update.follows)
        in_view = {piece.identity for piece in self._open[update.camera]}
        for _, new, old in sorted(offers, reverse=True):
            piece, identity = self.pieces[new], self.pieces[old].identity
            if piece.identity is None and identity not in in_view:
                piece.identity = identity
                in_view.add(identity)

    def reopen(self, pieces: list[Piece], follows: Iterable[tuple[int, int, float]]) -> None:
        """Take back an earlier run's last tracklets, which have all ended."""
        self.pieces |= {piece.tracklet: piece for piece in pieces if piece.tracklet}
        self._closed |= {piece: piece.end for piece in sorted(pieces, key=lambda each: each.end)}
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

    def drop(self, piece: Piece) -> None:
        assert piece.tracklet is not None
        del self.pieces[piece.tracklet]
        self._closed.pop(piece, None)
        self._open[piece.visits[0].camera].pop(piece, None)

    def closed_before(self, elapsed: float, most_kept: int) -> list[Piece]:
        """The tracklets that closed before a time, and the oldest past a number."""
        count = sum(closed < elapsed for closed in self._closed.values())
        return list(self._closed)[: max(count, len(self._closed) - most_kept)]

    def settle(self, piece: Piece) -> None:
        """Stop revising a closed tracklet, and write down its clashes before its times blur."""
        self.drop(piece)
        others = [
            other
            for other in self.pieces.values()
            if other.seconds_in.keys() == piece.seconds_in.keys()
        ]
        for other, seconds in zip(others, clashes([piece], others)[0].tolist(), strict=True):
            if seconds:
                piece.relation(other).clash_seconds += seconds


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


def _moved(first: Floats, box: Floats) -> bool:
    """Both edges must shift the same way: a box that only grows or shrinks has not moved."""
    shift = (box - first) / np.tile(sides(first), 2)
    return bool(
        (
            (shift[:2] * shift[2:] > 0)
            & (np.minimum(abs(shift[:2]), abs(shift[2:])) > _MOVED_SIDES)
        ).any()
    )

"""In a crowd too large to group whole: which tracklets are in question, and who they might be."""

from collections.abc import Iterator, Sequence

import numpy as np

from tracker.association.appearance import Appearance
from tracker.association.pieces import Group, Piece
from tracker.association.roster import Roster
from tracker.association.traffic import Traffic, prior_log_odds
from tracker.boxes import Floats
from tracker.inference.embedder import normalised

_SOLVE_PIECES = 160  # small neighbourhoods share a solve, whose fixed cost is that of many
_RIVALS = 4
_RECENT_IDENTITIES = 6000  # the most that are searched in cameras with no usual trip from here
# Only for these weights: with less no likeness could outweigh the odds, and with more it was tried.
_FAR_WEIGHTS = (2.0, 10.0)
_NEWS_SHARE = 0.05  # an identity seeks a match again when one tracklet has added this much to it
# All are log-odds.
_PLAUSIBLE, _LIKELY = -4.5, -1.0  # for a rival of a doubted tracklet, and of a whole identity
_UNDOUBTED = 5.0
_MAY_FOLLOW = -3.0
_SAME_PLACE = 1.0


class Neighbourhoods:
    def __init__(self, roster: Roster, appearance: Appearance, linked: np.ndarray) -> None:
        self._roster, self._appearance, self._linked = roster, appearance, linked
        self._gallery = roster.memory.gallery

    def around(
        self, due: Sequence[Piece], traffic: Traffic
    ) -> Iterator[tuple[list[Group], list[Group]]]:
        """Groups to take apart, and their rivals, which stay whole.

        Each batch is drawn up once the one before has been solved.
        """
        sought = self._in_question(due, traffic)
        pieces = sorted(sought, key=lambda piece: piece.visits[0].camera)
        loose: dict[int | Piece, Group] = {}
        rivals: dict[int, Group] = {}
        count = 0
        for piece in pieces:
            group = loose[piece.identity or piece] = self._roster.group_of(piece)
            related = [other for own in group if own.tracklet for other in _related(own)]
            loose |= {other: [other] for other in related if other.identity is None}
            named = [other.identity for other in related if other.identity]
            found = {each: self._roster.group(each) for each in [*sought[piece], *named]}
            rivals |= found
            count += len(group) + sum(map(len, found.values()))
            if count >= _SOLVE_PIECES or piece is pieces[-1]:
                yield [*loose.values()], [g for key, g in rivals.items() if g and key not in loose]
                loose, rivals, count = {}, {}, 0

    def _in_question(self, due: Sequence[Piece], traffic: Traffic) -> dict[Piece, list[int]]:
        """Those whose ID is in doubt or has a rival, each with the identities that it resembles."""
        doubted = self._doubted(due)
        groups = {piece: self._roster.group_of(piece) for piece in due if piece.identity}
        grown = {
            piece: group
            for piece, group in groups.items()
            if piece.weight > _NEWS_SHARE * sum(each.weight for each in group)
        }
        pieces, searched = [*doubted, *grown], [*([piece] for piece in doubted), *grown.values()]
        sought: dict[Piece, list[int]] = {piece: [] for piece in doubted}
        least = np.repeat([_PLAUSIBLE, _LIKELY], [len(doubted), len(grown)])
        found = self._lookalikes(pieces, searched, traffic, least)
        for piece, alike in zip(pieces, found, strict=True):
            if alike:
                sought.setdefault(piece, []).extend(alike)
        return sought

    def _doubted(self, due: Sequence[Piece]) -> list[Piece]:
        """All but those that clearly belong to their identity."""
        known = [piece for piece in due if piece.identity in self._gallery]
        vectors, weights = self._appearance.describe([[piece] for piece in known])
        settled = set()
        if weights.any():
            cosines, held = self._gallery.compare([p.identity or 0 for p in known], vectors)
            sure = self._appearance.log_odds(cosines, weights, held) > _UNDOUBTED
            settled = {p for p, ok in zip(known, sure.tolist(), strict=True) if ok and _in_place(p)}
        return [piece for piece in due if piece not in settled]

    def _lookalikes(
        self, pieces: Sequence[Piece], groups: Sequence[Group], traffic: Traffic, least: Floats
    ) -> list[list[int]]:
        """The likeliest identities for each group's appearance, at each piece's place and time,
        whose log-odds pass each one's `least`."""
        found: list[list[int]] = [[] for _ in pieces]
        vectors, weights = self._appearance.describe(groups)
        if not (weights.any() and len(self._gallery.rows)):
            return found
        vectors, visits = normalised(vectors), [piece.visits[0] for piece in pieces]
        here = np.array([visit.camera for visit in visits])
        pairs = self._gallery.alike_nearby(vectors, traffic.nearby[here])
        ready = (_FAR_WEIGHTS[0] <= weights) & (weights <= _FAR_WEIGHTS[1])
        far = np.flatnonzero(ready & ~traffic.nearby[here].all(axis=1))
        pairs.append(self._gallery.alike_lately(vectors, far, _RECENT_IDENTITIES))
        queries, rows, cosines = map(np.concatenate, zip(*pairs, strict=True))
        others = self._gallery.rows[rows]
        trips = here[queries], others["camera"]
        away = np.array([visit.start for visit in visits])[queries] - others["end"]
        odds = self._appearance.log_odds(cosines, weights[queries], others["weight"])
        odds += prior_log_odds(traffic.odds[trips], away, self._linked[trips])
        kept = np.flatnonzero(odds > least[queries])
        kept = kept[np.argsort(-odds[kept], kind="stable")]
        for query, identity in zip(
            queries[kept].tolist(), others["identity"][kept].tolist(), strict=True
        ):
            if len(found[query]) < _RIVALS and identity != pieces[query].identity:
                found[query].append(identity)
        return found


def _related(piece: Piece) -> list[Piece]:
    """Those of other identities that motion or position speaks for."""
    return [
        other
        for other, known in piece.relations.items()
        if (known.support > _MAY_FOLLOW or known.ground > 0)
        and (other.identity != piece.identity or other.identity is None)
    ]


def _in_place(piece: Piece) -> bool:
    """Whether it stands with no other identity, and not apart from its own."""
    return not any(
        known.ground < -_SAME_PLACE
        if other.identity == piece.identity
        else known.ground > _SAME_PLACE
        for other, known in piece.relations.items()
    )

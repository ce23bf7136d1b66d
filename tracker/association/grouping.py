"""Greedy agglomeration: keep joining the two groups that are likeliest to be one object."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from tracker.association.appearance import Appearance
from tracker.association.pieces import Group, Piece
from tracker.association.sight import clashes
from tracker.association.traffic import Traffic, prior_log_odds
from tracker.association.travel import Travel
from tracker.boxes import Floats

_MAX_MOMENTS = 5.0  # of agreement on the ground: two who walk side by side never make it certain
# Both are log-odds.
_CLASH_COST = 2.0  # for each second in two places, since a doubled box clashes briefly too
_CLASH_SHARE_COST = 15.0  # for the whole of the shorter group's time
_ROUND_SHARE = 0.5
"""Pairs with this share of the best pair's log-odds are joined in the same round."""


class Evidence:
    """Tables over groups and pairs of groups, each of which follows a join in linear time.

    The first `loose` groups may join any other. The rest are not compared with one another.
    """

    def __init__(
        self,
        groups: Sequence[Group],
        loose: int,
        appearance: Appearance,
        travel: Travel,
        traffic: Traffic,
        caution: float,
    ) -> None:
        self.groups = [list(group) for group in groups]
        self._appearance, self._caution = appearance, caution
        count = len(groups)
        row_of = {piece: row for row, group in enumerate(groups) for piece in group}
        stays = [(row, *stay) for piece, row in row_of.items() for stay in piece.seconds_in.items()]
        rows, seen_by, seconds = np.array(stays).T
        cameras, columns = np.unique(seen_by.astype(int), return_inverse=True)
        self._traffic = traffic.odds[cameras[:, None], cameras].astype(float)
        self._seconds_in = np.zeros((count, len(cameras)))
        np.add.at(self._seconds_in, (rows.astype(int), columns), seconds)
        self._starts = np.array([min([v.start for p in g for v in p.visits]) for g in groups])
        self._ends = np.array([max([p.visits[-1].end for p in group]) for group in groups])
        vectors, self._weights = appearance.describe(groups)

        # Stacked by how a join combines them.
        self._sums, self._maxima = np.zeros((4, count, count)), np.zeros((3, count, count))
        self._products, self._ground, self._moments, self._clash = self._sums
        self._support, self._doubt, self._on_time = self._maxima
        self._support[:] = -np.inf
        self._relate(row_of, loose)
        self._sums += self._sums.transpose(0, 2, 1)
        np.maximum(self._maxima, self._maxima.transpose(0, 2, 1), out=self._maxima)
        vectors = appearance.whiten(vectors)
        self._products[:] = vectors @ vectors.T
        too_fast, self._on_time[:] = travel.judge(groups, loose)
        self._clash[too_fast] = self._clash[loose:, loose:] = np.inf
        np.fill_diagonal(self._clash, np.inf)

    def _relate(self, row_of: dict[Piece, int], loose: int) -> None:
        """Fill in each pair of groups once, in the row of the first."""
        related = [
            (row, column, r.support, r.doubt, r.ground, r.moments, r.clash_seconds)
            for piece, row in row_of.items()
            if row < loose
            for other, r in piece.relations.items()
            if (column := row_of.get(other, -1)) > row
        ]
        table = np.fromiter(chain.from_iterable(related), float).reshape(-1, 7).T
        cells = (table[0] * len(self.groups) + table[1]).astype(int)
        np.maximum.at(self._support.ravel(), cells, table[2])
        np.maximum.at(self._doubt.ravel(), cells, table[3])
        np.add.at(self._ground.ravel(), cells, table[4])
        np.add.at(self._moments.ravel(), cells, table[5])
        np.add.at(self._clash.ravel(), cells, table[6])
        tracklets = [piece for piece in row_of if piece.tracklet is not None]
        rows = np.array([row_of[piece] for piece in tracklets], int)
        seconds = np.triu(clashes(tracklets[: np.searchsorted(rows, loose)], tracklets), 1)
        first, second = np.nonzero(seconds)
        np.add.at(self._clash, (rows[first], rows[second]), seconds[first, second])

    def log_odds(self, rows: np.ndarray) -> Floats:
        """That each of these groups and each other are one object, against "someone new"."""
        lengths = np.sqrt(np.maximum(self._products.diagonal(), 1e-12))
        cosines = self._products[rows] / (lengths[rows, None] * lengths)
        alike = self._appearance.log_odds(cosines, self._weights[rows, None], self._weights)
        apart = np.maximum(
            self._starts - self._ends[rows, None], self._starts[rows, None] - self._ends
        )
        seconds = self._seconds_in.sum(axis=1)
        shorter = np.minimum(seconds[rows, None], seconds)
        shares = self._seconds_in / seconds[:, None]
        prior = prior_log_odds(shares[rows] @ self._traffic @ shares.T, apart, self._on_time[rows])
        ground = self._ground[rows]
        return (
            alike
            + np.logaddexp(prior - self._caution, self._support[rows])
            - self._doubt[rows]
            + np.minimum(ground, ground / np.maximum(self._moments[rows] / _MAX_MOMENTS, 1))
            - self._clash[rows] * (_CLASH_COST + _CLASH_SHARE_COST / shorter)
        )

    def join(self, kept: np.ndarray, joined: np.ndarray) -> None:
        """Several pairs at once, with no group in two of them."""
        for first, second in zip(kept.tolist(), joined.tolist(), strict=True):
            self.groups[first] += self.groups[second]
            self.groups[second] = []
        self._weights[kept] += self._weights[joined]
        self._seconds_in[kept] += self._seconds_in[joined]
        self._starts[kept] = np.minimum(self._starts[kept], self._starts[joined])
        self._ends[kept] = np.maximum(self._ends[kept], self._ends[joined])
        for tables, combine in ((self._sums, np.add), (self._maxima, np.maximum)):
            tables[:, kept] = combine(tables[:, kept], tables[:, joined])
            tables[:, :, kept] = combine(tables[:, :, kept], tables[:, :, joined])
        self._clash[:, joined] = np.inf


def agglomerate(evidence: Evidence) -> tuple[list[Group], list[float]]:
    """Join groups that prefer each other, while some pair is likelier one object than two.

    Also returns each group's log-odds of being its likeliest rival.
    """
    everyone = np.arange(len(evidence.groups))
    odds = evidence.log_odds(everyone)
    while (top := odds.max()) > 0:
        partners = odds.argmax(axis=1)
        chosen = (partners[partners] == everyone) & (odds[everyone, partners] >= _ROUND_SHARE * top)
        kept = np.flatnonzero(chosen & (everyone < partners))
        # Rounding can make the table a little lopsided, and so leave no pair mutual.
        kept = kept if len(kept) else odds.max(axis=1).argmax(keepdims=True)
        joined = partners[kept]
        evidence.join(kept, joined)
        odds[kept] = evidence.log_odds(kept)
        odds[:, kept] = odds[kept].T
        odds[joined] = odds[:, joined] = -np.inf
    left = [row for row, group in enumerate(evidence.groups) if group]
    return [evidence.groups[row] for row in left], odds[left].max(axis=1).tolist()

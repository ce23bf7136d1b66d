"""Greedy agglomeration: keep joining the two groups that are likeliest to be one object."""

from collections.abc import Callable, Sequence

import numpy as np

from tracker.association.appearance import Appearance
from tracker.association.pieces import Group
from tracker.association.sight import clashes
from tracker.association.traffic import Traffic
from tracker.association.travel import Travel
from tracker.boxes import Floats

_MAX_GROUND = 8.0
_MAX_PRIOR = -0.5
_ON_TIME_BONUS = 2.5
_CLASH_COST = 2.0
_CLASH_SHARE_COST = 15.0


class Evidence:
    """Tables over groups and pairs of groups, each of which follows a join in linear time."""

    def __init__(
        self,
        groups: Sequence[Group],
        appearance: Appearance,
        travel: Travel,
        traffic: Callable[[Sequence[int]], Traffic],
        caution: float,
    ) -> None:
        self.groups = [list(group) for group in groups]
        self._appearance, self._caution = appearance, caution
        count = len(groups)
        row_of = {piece: row for row, group in enumerate(groups) for piece in group}
        cameras = sorted({camera for piece in row_of for camera in piece.seconds_in})
        column_of = {camera: column for column, camera in enumerate(cameras)}
        self._traffic = traffic(cameras)
        self._seconds_in = np.zeros((count, len(cameras)))
        for piece, row in row_of.items():
            for camera, seconds in piece.seconds_in.items():
                self._seconds_in[row, column_of[camera]] += seconds
        self._starts = np.array([min(v.start for p in g for v in p.visits) for g in groups])
        self._ends = np.array([max(piece.end for piece in group) for group in groups])
        vectors, self._weights = appearance.describe(groups)
        self._products = (vectors @ vectors.T).astype(float)

        too_fast, self._on_time = travel.judge(groups)
        self._clash = np.where(too_fast, np.inf, 0.0)
        self._support = np.full((count, count), -np.inf)
        self._doubt, self._ground = np.zeros((2, count, count))
        table = np.array(
            [
                (row, row_of[other], known.support, known.doubt, known.ground, known.clash_seconds)
                for piece, row in row_of.items()
                for other, known in piece.relations.items()
                if other in row_of
            ]
        ).reshape(-1, 6)
        pairs = table[:, 0].astype(int), table[:, 1].astype(int)
        np.maximum.at(self._support, pairs, table[:, 2])
        np.minimum.at(self._doubt, pairs, table[:, 3])
        np.add.at(self._ground, pairs, table[:, 4])
        np.add.at(self._clash, pairs, table[:, 5])
        tracklets = [piece for piece in row_of if piece.tracklet is not None]
        rows = np.array([row_of[piece] for piece in tracklets], int)
        np.add.at(self._clash, (rows[:, None], rows), clashes(tracklets, tracklets))
        np.fill_diagonal(self._clash, np.inf)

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
        prior = self._traffic.log_odds(self._seconds_in[rows], self._seconds_in, apart)
        prior = np.minimum(prior + _ON_TIME_BONUS * self._on_time[rows], _MAX_PRIOR)
        return (
            alike
            + np.logaddexp(prior - self._caution, self._support[rows])
            + self._doubt[rows]
            + np.minimum(self._ground[rows], _MAX_GROUND)
            - self._clash[rows] * (_CLASH_COST + _CLASH_SHARE_COST / shorter)
        )

    def join(self, kept: int, joined: int) -> None:
        self.groups[kept] += self.groups[joined]
        self.groups[joined] = []
        self._weights[kept] += self._weights[joined]
        self._seconds_in[kept] += self._seconds_in[joined]
        self._starts[kept] = min(self._starts[kept], self._starts[joined])
        self._ends[kept] = max(self._ends[kept], self._ends[joined])
        for table, combine in (
            (self._products, np.add),
            (self._ground, np.add),
            (self._clash, np.add),
            (self._support, np.maximum),
            (self._on_time, np.maximum),
            (self._doubt, np.minimum),
        ):
            combine(table[kept], table[joined], out=table[kept])
            combine(table[:, kept], table[:, joined], out=table[:, kept])
        self._clash[:, joined] = np.inf


def agglomerate(evidence: Evidence) -> list[Group]:
    """Join the evidence's groups for as long as some pair is likelier one object than two."""
    everyone = np.arange(len(evidence.groups))
    odds = evidence.log_odds(everyone)
    partners = odds.argmax(axis=1)
    while True:
        best = odds[everyone, partners]
        row = int(best.argmax())
        if best[row] <= 0:
            return [group for group in evidence.groups if group]
        kept, joined = sorted((row, int(partners[row])))
        evidence.join(kept, joined)
        odds[kept] = odds[:, kept] = evidence.log_odds(everyone[kept : kept + 1])[0]
        odds[joined] = odds[:, joined] = -np.inf
        # A row that now prefers `kept` needs no update: `kept` holds that pair in its own row.
        stale = (partners == kept) | (partners == joined)
        stale[kept] = True
        partners[stale] = odds[stale].argmax(axis=1)

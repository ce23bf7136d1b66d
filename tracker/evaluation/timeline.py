"""What became of each true identity, frame by frame: the content of the timeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from tracker.boxes import Floats
from tracker.evaluation.matching import MIN_OVERLAP, Pair, best_pairs, by_frame
from tracker.evaluation.mot_text import FRAME, ID


class Verdict(IntEnum):
    RIGHT = 0
    """Found under the ID that IDF1 pairs with this identity."""
    MISSED = 1
    SPLIT = 2
    """Found under an ID that is paired with nobody."""
    CONFUSED = 3
    """Found under the ID of another identity."""
    FALSE = 4
    """A reported box on nobody."""


@dataclass(frozen=True, slots=True)
class Span:
    """Consecutive frames with one outcome."""

    first: int
    last: int
    verdict: Verdict
    reported_id: int | None

    def __len__(self) -> int:
        return self.last - self.first + 1


@dataclass(frozen=True, slots=True)
class Story:
    """One true identity, or with no `true_id` the false boxes."""

    true_id: int | None
    paired_id: int | None
    cameras: dict[str, list[Span]]

    def boxes(self, *verdicts: Verdict) -> int:
        spans = (span for lane in self.cameras.values() for span in lane)
        return sum(len(span) for span in spans if span.verdict in verdicts)


def stories(cameras: Mapping[str, Pair], shared_ids: bool) -> list[Story]:
    if not shared_ids:
        return [story for name, pair in cameras.items() for story in stories({name: pair}, True)]
    paired = _pair_ids(list(cameras.values()))
    lanes: dict[int, dict[str, list[Span]]] = {}
    false = {}
    for name, pair in cameras.items():
        wanted = np.array([paired.get(one, np.nan) for one in pair.truth[:, ID].tolist()])
        given, strays = _match_boxes(pair, wanted)
        verdicts = np.select(
            [given == wanted, np.isnan(given), np.isin(given, list(paired.values()))],
            [Verdict.RIGHT, Verdict.MISSED, Verdict.CONFUSED],
            Verdict.SPLIT,
        )
        outcomes = np.column_stack([pair.truth[:, FRAME], verdicts, given])
        for one in np.unique(pair.truth[:, ID]):
            lanes.setdefault(int(one), {})[name] = _spans(outcomes[pair.truth[:, ID] == one])
        if len(strays):
            verdicts = np.full(len(strays), Verdict.FALSE)
            outcomes = np.column_stack([strays[:, FRAME], verdicts, strays[:, ID]])
            spans = [_spans(outcomes[strays[:, ID] == one]) for one in np.unique(strays[:, ID])]
            false[name] = [span for own in spans for span in own]
    told = [Story(one, paired.get(one), lanes[one]) for one in sorted(lanes)]
    return [*told, Story(None, None, false)] if false else told


def _pair_ids(cameras: list[Pair]) -> dict[int, int]:
    """True IDs to reported ones, one to one, so that the most boxes agree. This is IDF1's rule."""
    hits = []
    for pair in cameras:
        for expected, found, overlaps in by_frame(pair):
            rows, columns = np.nonzero(overlaps >= MIN_OVERLAP)
            hits.append([pair.truth[expected[rows], ID], pair.result[found[columns], ID]])
    (true_ids, rows), (ids, columns) = (
        np.unique(np.concatenate(side), return_inverse=True) for side in zip(*hits, strict=True)
    )
    agreement = np.zeros((len(true_ids), len(ids)))
    np.add.at(agreement, (rows, columns), 1)
    return {int(true_ids[i]): int(ids[j]) for i, j in zip(*best_pairs(agreement), strict=True)}


def _match_boxes(pair: Pair, wanted: Floats) -> tuple[Floats, Floats]:
    """The reported ID on each true box (NaN for none), and the reported rows on no true box."""
    given = np.full(len(pair.truth), np.nan)
    stray = np.ones(len(pair.result), bool)
    for expected, found, overlaps in by_frame(pair):
        ids = pair.result[found, ID]
        # The paired ID outweighs any overlaps, so two people who cross do not seem to swap.
        preferred = (wanted[expected, None] == ids) * len(expected)
        rows, columns = best_pairs((overlaps + preferred) * (overlaps >= MIN_OVERLAP))
        given[expected[rows]] = ids[columns]
        stray[found[columns]] = False
    return given, pair.result[stray]


def _spans(outcomes: Floats) -> list[Span]:
    """From rows of frame, verdict and reported ID."""
    table = np.nan_to_num(outcomes[np.argsort(outcomes[:, 0])]).astype(int)
    changes = np.flatnonzero((np.diff(table, axis=0) != [1, 0, 0]).any(axis=1)) + 1
    spans = []
    for part in np.split(table, changes):
        first, verdict, reported = part[0].tolist()
        reported = None if verdict == Verdict.MISSED else reported
        spans.append(Span(first, int(part[-1, 0]), Verdict(verdict), reported))
    return spans

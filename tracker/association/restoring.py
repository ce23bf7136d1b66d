"""Takes up an earlier run's tracklets."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tracker.association.pieces import Piece
from tracker.association.population import Population
from tracker.association.sight import seconds_together


def restore(
    population: Population,
    pieces: Iterable[Piece],
    unsettled: Mapping[int, Sequence[tuple[int, int, float]]],
) -> None:
    """`pieces` come in order of their starts, and become summaries.

    The `unsettled` ones, each with what it follows, are instead open to revision again.
    """
    summaries: dict[int, Piece] = {}
    holders: dict[Piece, Piece] = {}
    in_view: dict[int, list[Piece]] = defaultdict(list)
    recent = []
    for piece in pieces:
        assert piece.identity is not None
        population.appearance.recall(piece)
        visit = piece.visits[0]
        if piece.tracklet in unsettled:
            recent.append(holder := piece)
        else:
            holder = summaries.setdefault(piece.identity, Piece(None, piece.identity))
            holder.absorb(replace(piece, visits=[replace(visit)]))
        others = [other for other in in_view[visit.camera] if other.end >= visit.start]
        for other, seconds in seconds_together(piece, others):
            # Two tracklets in the window show their clash by their times.
            if holders[other] is not holder and not (holder.tracklet and holders[other].tracklet):
                holder.relation(holders[other]).clash_seconds += seconds
        in_view[visit.camera], holders[piece] = [*others, piece], holder
    population.summarise(summaries.items())
    population.tracklets.reopen(recent, [each for listed in unsettled.values() for each in listed])

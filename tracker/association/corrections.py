"""Makes a population hold to what an operator has decided."""

import math
from collections.abc import Iterable
from itertools import product

from tracker.association.pieces import Piece
from tracker.association.population import Population


def merge(population: Population, retired: int, kept: int) -> None:
    for piece in _in_window(population, retired, kept):
        piece.identity, piece.pinned = kept, True
    if summary := population.memory.take(retired):
        population.summarise(kept, summary)


def split(population: Population, old: int, new: int, stored: Iterable[Piece]) -> None:
    """`stored` are the tracklets of both, as they now are. A summary cannot be taken apart, so
    both summaries are made anew from those."""
    summaries: dict[int, Piece] = {}
    for piece in stored:
        assert piece.tracklet and piece.identity
        if recent := population.tracklets.pieces.get(piece.tracklet):
            recent.identity, recent.pinned = piece.identity, True
        else:
            summaries.setdefault(piece.identity, Piece(None, piece.identity)).absorb(piece)
    if mixed := population.memory.take(old):
        for other, relation in mixed.relations.items() if old in summaries else ():
            summaries[old].relation(other).clash_seconds += relation.clash_seconds
        mixed.detach()
    for identity, summary in summaries.items():
        population.summarise(identity, summary)
    keep_apart(population, old, new)


def keep_apart(population: Population, first: int, second: int) -> None:
    """As if they had been in two places for ever, which their summaries inherit."""
    own, others = (
        filter(None, [population.memory.get(identity), *_in_window(population, identity)])
        for identity in (first, second)
    )
    for piece, other in product(own, others):
        piece.relation(other).clash_seconds = math.inf


def _in_window(population: Population, *identities: int) -> list[Piece]:
    return [p for p in population.tracklets.pieces.values() if p.identity in identities]

"""Makes a population hold to what an operator has decided."""

import math
from collections.abc import Iterable
from itertools import product

from tracker.association.pieces import Piece
from tracker.association.population import Population


def merge(population: Population, retired: int, kept: int) -> None:
    for piece in [p for each in (retired, kept) for p in population.roster.members.get(each, [])]:
        _pin(population, piece, kept)
    if summary := population.memory.take(retired):
        population.summarise([(kept, summary)])


def split(population: Population, old: int, new: int, stored: Iterable[Piece]) -> None:
    """`stored` are the tracklets of both, as they now are. A summary cannot be taken apart, so
    both summaries are made anew from those."""
    summaries: dict[int, Piece] = {}
    for piece in stored:
        assert piece.tracklet and piece.identity
        if recent := population.tracklets.pieces.get(piece.tracklet):
            _pin(population, recent, piece.identity)
        else:
            summaries.setdefault(piece.identity, Piece(None, piece.identity)).absorb(piece)
    if mixed := population.memory.take(old):
        for other, relation in mixed.relations.items() if old in summaries else ():
            summaries[old].relation(other).clash_seconds += relation.clash_seconds
        mixed.detach()
    population.summarise(summaries.items())
    keep_apart(population, old, new)


def keep_apart(population: Population, first: int, second: int) -> None:
    """As if they had been in two places for ever, which their summaries inherit."""
    for piece, other in product(*map(population.roster.group, (first, second))):
        piece.relation(other).clash_seconds = math.inf


def _pin(population: Population, piece: Piece, identity: int) -> None:
    population.roster.name(piece, identity)
    piece.pinned = True

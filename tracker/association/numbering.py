"""Gives each group a global ID that changes as little as it can, and reports the changes."""

from collections import Counter
from collections.abc import Callable, Sequence

from tracker.association.pieces import Group
from tracker.events.event import Event
from tracker.inference.metadata import Label
from tracker.settings import Tracking

_MIN_SPLIT_SECONDS = 1.0
_CONFIRM_SIGHTINGS = 3
_MOVING_SHARE = 0.15  # of its sightings. A post's box also moves now and then, when someone passes
# A new ID needs enough good crops to rule out everyone known, or else a long time in view.
_CONFIRM_WEIGHT, _CONFIRM_SECONDS = 2.2, 5.0
# While it is in view, fewer crops will do if no rival is likelier than these log-odds.
_EARLY_WEIGHT, _RULED_OUT = 0.5, -4.0


def is_confirmed(group: Group, rival_log_odds: float, scores: Tracking, described: bool) -> bool:
    """Whether there is enough to call it an object, and to know that it is a new one.

    A class with no embedder is not `described`, and has no crops to wait for.
    """
    sightings = sum(piece.sightings for piece in group)
    score = sum(piece.score_sum for piece in group) / max(sightings, 1)
    moving = sum(piece.sightings for piece in group if piece.moved) / max(sightings, 1)
    weight, in_view = sum(piece.weight for piece in group), any(piece.open for piece in group)
    return (
        sightings >= _CONFIRM_SIGHTINGS
        and score >= (scores.start_score if moving >= _MOVING_SHARE else scores.sure_score)
        and (
            not described
            or weight >= _CONFIRM_WEIGHT
            or (weight >= _EARLY_WEIGHT and rival_log_odds < _RULED_OUT and in_view)
            or sum(piece.seconds_seen for piece in group) >= _CONFIRM_SECONDS
        )
    )


def number_groups(
    groups: Sequence[Group], confirmed: Sequence[bool], fresh: Callable[[], int]
) -> list[int | None]:
    """Each group's ID. An old ID goes with its anchors, or else with most of its sightings."""
    claims: Counter[tuple[int, int]] = Counter()
    anchored = set()
    for row, group in enumerate(groups):
        for piece in group:
            if piece.identity is not None:
                claims[row, piece.identity] += piece.sightings
                if piece.anchored:
                    anchored.add((row, piece.identity))
    deserving = [
        any(p.anchored for p in group) or sure
        for group, sure in zip(groups, confirmed, strict=True)
    ]
    numbers: list[int | None] = [None] * len(groups)
    used = set()
    for claim in sorted(claims, key=lambda c: (c not in anchored, -claims[c], c[1])):
        row, identity = claim
        if deserving[row] and numbers[row] is None and identity not in used:
            numbers[row] = identity
        if numbers[row] == identity or claim in anchored:
            used.add(identity)
    return [
        fresh() if number is None and deserves else number
        for number, deserves in zip(numbers, deserving, strict=True)
    ]


def events_of(
    groups: Sequence[Group], numbers: Sequence[int | None], seconds: float, label: Label
) -> list[Event]:
    """What happens to the pieces' present IDs when the groups get these numbers."""
    flows: dict[tuple[int, int], tuple[bool, float]] = {}
    for group, number in zip(groups, numbers, strict=True):
        for piece in group:
            if piece.identity and number and piece.identity != number:
                anchored, moved = flows.get((piece.identity, number), (False, 0.0))
                flows[piece.identity, number] = (
                    anchored or piece.anchored,
                    moved + piece.seconds_seen,
                )
    surviving = set(numbers)
    splits, merges = [], {}
    for (old, new), (_, moved) in sorted(flows.items(), key=lambda flow: flow[1], reverse=True):
        if old not in surviving and old not in merges:
            merges[old] = Event("merged", seconds, label, old, new)
        elif moved >= _MIN_SPLIT_SECONDS:
            splits.append(Event("split", seconds, label, old, new))
    return [*splits, *merges.values()]

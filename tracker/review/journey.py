"""Where one identity went: its visits in order, each with its source and its evidence."""

import numpy as np

from tracker.review.answers import Answer, Rounded
from tracker.review.evidence import HandOff, Stay, Witness
from tracker.review.footage import Source, source_of
from tracker.review.identities import Identity, Period, describe_identities, period
from tracker.review.visits import came_from, join_visits
from tracker.store.catalog import TRACKLET, TRACKLET_COLUMNS
from tracker.store.numbers import identity_of
from tracker.store.reader import StoreReader


class Tracklet(Answer):
    id: int
    start_seconds: Rounded
    end_seconds: Rounded
    crop_quality: Rounded | None
    """Up to 1, or None without a crop."""


class Visit(Period):
    camera: str
    source: Source | None
    """Where it begins, for a camera that is a recording."""
    hand_off: HandOff | None
    tracklets: list[Tracklet]


class Journey(Identity):
    visits: list[Visit]


def journey_of(store: StoreReader, number: int) -> Journey:
    """A number that was merged away leads to its successor."""
    identity, label = identity_of(store.db, number)
    rows = store.db.execute(
        f"SELECT {TRACKLET_COLUMNS}, quality FROM tracklets LEFT JOIN crops ON tracklet = id"
        " WHERE global_id = ? ORDER BY start_seconds",
        (identity,),
    ).fetchall()
    joined, members = join_visits(np.array([row[:-1] for row in rows], TRACKLET))
    parts: list[list[Tracklet]] = [[] for _ in joined]
    for visit, (tracklet, *_, start, end, quality) in zip(members, rows, strict=True):
        parts[visit].append(
            Tracklet(id=tracklet, start_seconds=start, end_seconds=end, crop_quality=quality)
        )
    stays = [
        Stay(store.cameras[camera], start, end, [tracklet.id for tracklet in own])
        for (*_, camera, start, end), own in zip(joined.tolist(), parts, strict=True)
    ]
    witness = Witness(store, label)
    visits = [
        Visit(
            camera=stay.camera,
            source=source_of(store, stay.camera, stay.start),
            hand_off=witness.weigh(stay, stays[before] if before >= 0 else None),
            tracklets=own,
            **period(store, stay.start, stay.end),
        )
        for stay, before, own in zip(stays, came_from(joined), parts, strict=True)
    ]
    return Journey(**dict(describe_identities(store, [identity])[identity]), visits=visits)

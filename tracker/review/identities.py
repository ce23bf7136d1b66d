"""Lists identities, and fetches their pictures."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from tracker.inference.metadata import Label
from tracker.outputs.drawing import css_colour_of
from tracker.review.answers import Answer, Rounded
from tracker.review.selection import Selection
from tracker.store.catalog import Catalog
from tracker.store.database import LISTED
from tracker.store.reader import StoreReader


class Period(Answer):
    """In seconds into the run, and in UTC if the run has a date."""

    start_seconds: Rounded
    end_seconds: Rounded
    start_time: str | None
    end_time: str | None


class Identity(Period):
    global_id: int
    label: Label
    colour: str
    cameras: list[str]
    """In the order in which they first saw it."""
    best_tracklet: int | None
    """The one with its best crop."""


class IdentityPage(Answer):
    total: int
    identities: list[Identity]
    next_before: int | None


def period(store: StoreReader, start: float, end: float) -> dict[str, Any]:
    times = {"start_time": store.time_of(start), "end_time": store.time_of(end)}
    return {"start_seconds": start, "end_seconds": end, **times}


def list_identities(
    store: StoreReader, catalog: Catalog, selection: Selection, before: int | None, limit: int
) -> IdentityPage:
    """Highest number first, from below `before`."""
    tracklets = catalog.tracklets(store)
    numbers = np.flatnonzero(np.bincount(tracklets["identity"][selection.covers(tracklets)]))
    left = numbers[numbers < before] if before else numbers
    page = left[::-1][:limit].tolist()
    return IdentityPage(
        total=len(numbers),
        identities=list(describe_identities(store, page).values()),
        next_before=page[-1] if len(left) > limit else None,
    )


def describe_identities(store: StoreReader, numbers: Sequence[int]) -> dict[int, Identity]:
    """In the given order, without those that are gone."""
    listed = (json.dumps(numbers),)
    best = store.db.execute(
        "SELECT global_id, tracklet, max(quality) FROM tracklets JOIN crops ON tracklet = id"
        f" WHERE global_id IN {LISTED} GROUP BY global_id",
        listed,
    )
    pictured = {identity: tracklet for identity, tracklet, _ in best}
    stays: dict[int, list[tuple[Label, int, float, float]]] = {number: [] for number in numbers}
    for identity, *stay in store.db.execute(
        "SELECT global_id, label, camera, min(start_seconds) AS first, max(end_seconds)"
        f" FROM tracklets WHERE global_id IN {LISTED} GROUP BY global_id, camera ORDER BY first",
        listed,
    ):
        stays[identity].append(tuple(stay))
    return {
        number: Identity(
            global_id=number,
            label=own[0][0],
            colour=css_colour_of(number),
            cameras=[store.cameras[camera] for _, camera, _, _ in own],
            best_tracklet=pictured.get(number),
            **period(store, own[0][2], max(end for *_, end in own)),
        )
        for number, own in stays.items()
        if own
    }


def crops_of(store: StoreReader, tracklets: Sequence[int]) -> dict[int, bytes]:
    """The JPEG of each that has one."""
    query = f"SELECT tracklet, jpeg FROM crops WHERE tracklet IN {LISTED}"
    return dict(store.db.execute(query, (json.dumps(tracklets),)))

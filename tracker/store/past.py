"""What a resumed run takes from the store, so that those seen before keep their IDs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tracker.association.pieces import Look, Piece, Visit
from tracker.events.presence import LEFT_SECONDS, LastSeen
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.store.database import VECTOR
from tracker.store.reader import StoreReader

_NEAR_THE_END_SECONDS = 4 * LEFT_SECONDS


def calibration(store: StoreReader, label: Label, embedder: EmbedderFacts) -> dict[str, Any] | None:
    (saved,) = store.db.execute(
        "SELECT calibration FROM embedders WHERE label = ? AND sha256 = ?", (label, embedder.sha256)
    ).fetchone()
    return saved and json.loads(saved)


def tracklets(
    store: StoreReader, label: Label, embedder: EmbedderFacts, names: Sequence[str], since: float
) -> Iterator[Piece]:
    """The named tracklets of these cameras, by their start. Only this embedder's vectors come."""
    cameras: Mapping[str, int] = {name: index for index, name in enumerate(names)}
    for tracklet, name, identity, start, end, weight, vector in store.db.execute(
        "SELECT tracklets.id, name, global_id, start_seconds, end_seconds, weight, vector"
        " FROM tracklets INDEXED BY tracklets_by_time JOIN cameras ON cameras.id = camera"
        " LEFT JOIN vectors ON tracklet = tracklets.id"
        "  AND embedder = (SELECT id FROM embedders WHERE label = ?1 AND sha256 = ?2)"
        " WHERE start_seconds >= ?3 AND label = ?1 AND global_id IS NOT NULL"
        " ORDER BY start_seconds",
        (label, embedder.sha256, since),
    ):
        if (camera := cameras.get(name)) is not None:
            piece = Piece.recalled(tracklet, identity, Visit(camera, start, end))
            if vector:
                mean = np.frombuffer(vector, VECTOR).astype(np.float32)
                piece.looks[camera] = Look(mean * weight, weight)
            yield piece


def last_seen(store: StoreReader, since: float) -> list[LastSeen]:
    """Each identity's last sighting in each camera, oldest first."""
    rows = store.db.execute(
        "SELECT global_id, label, name, max(end_seconds) AS last"
        " FROM tracklets INDEXED BY tracklets_by_time JOIN cameras ON cameras.id = camera"
        " WHERE start_seconds >= ? AND global_id IS NOT NULL"
        " GROUP BY global_id, camera ORDER BY last",
        (since,),
    )
    return [LastSeen(*row) for row in rows]


def still_in_view(store: StoreReader, sightings: Sequence[LastSeen]) -> list[LastSeen]:
    """Those of `last_seen` for which a kill came before their `left`."""
    query = "SELECT kind FROM events WHERE global_id = ? AND camera = ? ORDER BY sequence DESC"
    return [
        seen
        for seen in sightings
        if seen.seconds > sightings[-1].seconds - _NEAR_THE_END_SECONDS
        and store.db.execute(query, (seen.identity, seen.camera)).fetchone()
        in (("appeared",), ("handed_off",))
    ]

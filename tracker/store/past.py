"""What a resumed run takes from the store, so that those seen before keep their IDs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tracker.association.associator import Associator
from tracker.association.corrections import keep_apart
from tracker.association.pieces import Look, Piece, Visit
from tracker.association.restoring import restore
from tracker.counting.passages import Passage
from tracker.events.event import BY_OPERATOR, Event
from tracker.events.presence import LEFT_SECONDS, LastSeen
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.store.database import FOLLOWS, LISTED, VECTOR
from tracker.store.numbers import current_id
from tracker.store.reader import StoreReader

_NEAR_THE_END_SECONDS = 4 * LEFT_SECONDS


def restore_associator(
    store: StoreReader,
    associator: Associator,
    embedders: Mapping[Label, EmbedderFacts],
    since_seconds: float,
    recent_seconds: float,
) -> None:
    """Tracklets that ended after `recent_seconds` are open to revision again."""
    associator.last_number = int(store.facts.get("last_identity", 0))
    recent = unsettled(store, recent_seconds)
    for label, embedder in embedders.items():
        population = associator.populations[label]
        if learnt := calibration(store, label, embedder):
            population.appearance.restore(learnt, associator.names)
        pieces = tracklets(store, label, embedder, associator.names, since_seconds)
        restore(population, pieces, recent)
        for pair in kept_apart(store, label):
            keep_apart(population, *pair)


def calibration(store: StoreReader, label: Label, embedder: EmbedderFacts) -> dict[str, Any] | None:
    (saved,) = store.db.execute(
        "SELECT calibration FROM embedders WHERE label = ? AND sha256 = ?", (label, embedder.sha256)
    ).fetchone()
    return saved and json.loads(saved)


def tracklets(
    store: StoreReader,
    label: Label,
    embedder: EmbedderFacts | None,
    names: Sequence[str],
    since: float,
    identities: Sequence[int] = (),
) -> Iterator[Piece]:
    """The named tracklets of these cameras, by their start. Only this embedder's vectors come.

    They are those of everyone, unless `identities` are given.
    """
    cameras: Mapping[str, int] = {name: index for index, name in enumerate(names)}
    index, owners = ("identity", f"IN {LISTED}") if identities else ("time", "IS NOT NULL")
    for tracklet, name, identity, start, end, weight, vector in store.db.execute(
        "SELECT tracklets.id, name, global_id, start_seconds, end_seconds, weight, vector"
        f" FROM tracklets INDEXED BY tracklets_by_{index} JOIN cameras ON cameras.id = camera"
        " LEFT JOIN vectors ON tracklet = tracklets.id"
        "  AND embedder = (SELECT id FROM embedders WHERE label = ?2 AND sha256 = ?3)"
        f" WHERE start_seconds >= ?4 AND label = ?2 AND global_id {owners}"
        " ORDER BY start_seconds",
        (json.dumps(identities), label, embedder and embedder.sha256, since),
    ):
        if (camera := cameras.get(name)) is not None:
            piece = Piece.recalled(tracklet, identity, Visit(camera, start, end))
            if vector:
                mean = np.frombuffer(vector, VECTOR).astype(np.float32)
                piece.looks[camera] = Look(mean * weight, weight)
            yield piece


def unsettled(store: StoreReader, since: float) -> dict[int, list[tuple[int, int, float]]]:
    """The tracklets that began after a time, and what each follows by motion.

    None if an operator has made a correction, which revising them could undo.
    """
    corrected = "SELECT 1 FROM events WHERE detail = ? AND seconds >= ?"
    if store.db.execute(corrected, (BY_OPERATOR, since)).fetchone():
        return {}
    rows = store.db.execute("SELECT id, follows FROM tracklets WHERE start_seconds >= ?", (since,))
    return {
        new: [(new, old, odds) for old, odds in np.frombuffer(follows, FOLLOWS).tolist()]
        for new, follows in rows
    }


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


def kept_apart(store: StoreReader, label: Label) -> set[tuple[int, int]]:
    """The pairs of identities that an operator has split, and not merged again."""
    splits = store.db.execute(
        "SELECT global_id, other_id FROM events"
        f" WHERE detail = '{BY_OPERATOR}' AND kind = 'split' AND label = ?",
        (label,),
    )
    pairs = {(current_id(store.db, old), current_id(store.db, new)) for old, new in splits}
    return {(old, new) for old, new in pairs if old != new}


def cut_stays(store: StoreReader) -> tuple[list[Event], list[Passage]]:
    """The `exited` of each stay in a zone that a kill cut short, and those stays, ended."""
    events, stays = [], []
    for number, tracklet, camera, zone, start, end, label, identity in store.db.execute(
        "SELECT passages.id, tracklet, cameras.name, places.name, passages.start_seconds,"
        " passages.end_seconds, label, global_id FROM passages INDEXED BY open_passages"
        " JOIN places ON places.id = place JOIN cameras ON cameras.id = places.camera"
        " JOIN tracklets ON tracklets.id = tracklet WHERE open"
    ):
        events.append(Event("exited", end, label, identity, camera=camera, place=zone))
        stays.append(Passage(number, tracklet, camera, zone, None, start, end))
    return events, stays

"""Ranks identities by their best tracklet, so that a wrong merge cannot hide a match."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tracker.boxes import Floats, Image, Size, crop, rescale, size_of
from tracker.errors import InputError
from tracker.inference.embedder import normalised
from tracker.inference.metadata import LABELS, Label
from tracker.pictures import shrunk
from tracker.retrieval.candidates import Framing, candidates_in
from tracker.retrieval.index import VectorIndex
from tracker.retrieval.metric import close_from
from tracker.retrieval.models import SearchModels
from tracker.review.answers import Answer, Rounded
from tracker.review.identities import Identity, Period, describe_identities, period
from tracker.review.selection import Selection
from tracker.store.catalog import Catalog
from tracker.store.numbers import identity_of
from tracker.store.reader import StoreReader

DEFAULT_MATCHES = 10
_SHORTLIST = 500
_RERANKED = 100
_CROP_SIZE = (320, 320)  # an embedder's own resizing would alias a larger one


class Match(Period):
    """The camera and the times are those of the tracklet that matched."""

    global_id: int
    score: Rounded
    close: bool
    tracklet: int
    camera: str
    identity: Identity


class Candidate(Answer):
    """One object in the photo."""

    label: Label
    box: tuple[Rounded, Rounded, Rounded, Rounded]
    close: bool
    """Whether any match is."""
    matches: list[Match]


class Finder:
    """Any thread may ask, each with a steady reader of its own."""

    def __init__(self, models: SearchModels, catalog: Catalog) -> None:
        self._models, self._catalog = models, catalog
        self._indexes: dict[int, VectorIndex] = {}
        self._lock = threading.RLock()

    def prepare(self, store: StoreReader) -> None:
        with self._lock:
            for label in _described(store):
                self._index(store, self._embedder_row(store, label)[0])

    def search(
        self,
        store: StoreReader,
        image: Image,
        size: Size,
        selection: Selection,
        framing: Framing = "auto",
        limit: int = DEFAULT_MATCHES,
    ) -> list[Candidate]:
        """Boxes are given for a photo of `size`, of which `image` may be a smaller copy."""
        described = _described(store)
        labels = [label for label in described if selection.label in (None, label)]
        if not labels:
            wanted = selection.label or " or ".join(LABELS)
            raise InputError(f"the run had no {wanted} model, so it has no vectors to search")
        seen = np.bincount(self._catalog.tracklets(store)["label"], minlength=len(LABELS))
        labels = [label for label in labels if seen[LABELS.index(label)]] or labels
        found = []
        with self._lock:
            detect = partial(self._models.detect, labels)
            for label, box in candidates_in(image, framing, labels, detect):
                matches = self.like(
                    store, label, self.embed(label, crop(image, box)), selection, limit
                )
                shown = rescale(box, size_of(image), size).tolist()
                close = any(match.close for match in matches)
                found.append(Candidate(label=label, box=shown, close=close, matches=matches))
        return found

    def embed(self, label: Label, picture: Image) -> Floats:
        """The mean for a crop and its mirror image."""
        small = shrunk(picture, _CROP_SIZE)
        return normalised(self._models.embedder(label)[0].embed([small, small[:, ::-1]]).sum(0))

    def like(
        self,
        store: StoreReader,
        label: Label,
        vector: Floats,
        selection: Selection,
        limit: int,
        without: int = 0,
    ) -> list[Match]:
        """The identities nearest to a unit vector, but for one."""
        with self._lock:
            embedder, strangers = self._embedder_row(store, label)
            index = self._index(store, embedder)
            allowed = selection.covers(index.owners) & (index.owners["identity"] != without)
            if not allowed.any():
                return []
            rows = _shortlist(index, vector, allowed)
            whitened = normalised(index.vectors[rows] @ index.metric)
            scores: Floats = whitened @ normalised(vector @ index.metric)
            best = _best_of_each(scores, index.owners["identity"][rows])
            close = scores >= close_from(scores[best], strangers)
            if label == "person" and self._models.rerank and len(rows) > 1:
                # The graph needs each identity's several tracklets, which vouch for each other.
                kept = np.argsort(-scores, kind="stable")[:_RERANKED]
                rows, close = rows[kept], close[kept]
                scores = self._models.rerank(vector, index.vectors[rows])
                best = _best_of_each(scores, index.owners["identity"][rows])
            best = best[:limit]
            return _matches(store, index.owners[rows[best]], scores[best], close[best])

    def similar(self, store: StoreReader, number: int, limit: int) -> list[Match]:
        """The other identities nearest to the mean of one's own vectors."""
        identity, label = identity_of(store.db, number)
        if label not in _described(store):
            return []
        with self._lock:
            index = self._index(store, self._embedder_row(store, label)[0])
            own = index.owners["identity"] == identity
            if not own.any():
                return []
            mean = normalised(index.weights[own] @ index.vectors[own])
            return self.like(store, label, mean, Selection(), limit, without=identity)

    def _embedder_row(self, store: StoreReader, label: Label) -> tuple[int, float]:
        """With its stranger cosine."""
        embedder, sha256 = self._models.embedder(label)
        query = "SELECT id, stranger_cosine FROM embedders WHERE label = ? AND sha256 = ?"
        if found := store.db.execute(query, (label, sha256)).fetchone():
            return found
        raise InputError(
            f"{embedder.model.path}: not the {label} model that this run was made with, so their "
            f"vectors do not compare; give that one with --{label}-model"
        )

    def _index(self, store: StoreReader, embedder: int) -> VectorIndex:
        index = self._indexes.get(embedder) or VectorIndex(embedder)
        self._indexes[embedder] = index
        index.follow(store, self._catalog.tracklets(store))
        return index


def best_of(candidates: Sequence[Candidate], limit: int) -> list[dict[str, Any]]:
    """One list for a whole photo: each identity's best match, with the box that it is for."""
    matches: list[dict[str, Any]] = [
        {"global_id": match.global_id, "score": match.score, "class": each.label, "box": each.box}
        | match.model_dump()
        for each in candidates
        for match in each.matches
    ]
    best: dict[int, dict[str, Any]] = {}
    for match in sorted(matches, key=lambda match: -match["score"]):
        best.setdefault(match["global_id"], match)
    return list(best.values())[:limit]


def _described(store: StoreReader) -> list[Label]:
    return [label for (label,) in store.db.execute("SELECT DISTINCT label FROM embedders")]


def _shortlist(index: VectorIndex, vector: Floats, allowed: np.ndarray) -> np.ndarray:
    """By plain cosine: the best rows, and the best row of each of the best identities, since one
    parked car can have thousands."""
    rows = np.flatnonzero(allowed)
    if len(rows) <= _SHORTLIST:
        return rows
    scores, identities = (index.vectors @ vector)[rows], index.owners["identity"][rows]
    tops = np.full(identities.max() + 1, -np.inf, scores.dtype)
    np.maximum.at(tops, identities, scores)
    leaders = np.flatnonzero(scores == tops[identities])
    best = [each[_highest(scores[each])] for each in (np.arange(len(rows)), leaders)]
    return rows[np.union1d(*best)]


def _highest(scores: Floats) -> np.ndarray:
    return np.argpartition(-scores, min(_SHORTLIST, len(scores) - 1))[:_SHORTLIST]


def _best_of_each(scores: Floats, identities: np.ndarray) -> np.ndarray:
    """Where each identity's best score stands, best first."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(identities[order], return_index=True)[1])]


def _matches(
    store: StoreReader, tracklets: np.ndarray, scores: Floats, close: np.ndarray
) -> list[Match]:
    identities = describe_identities(store, tracklets["identity"].tolist())
    return [
        Match(
            global_id=identity,
            score=score,
            close=is_close,
            tracklet=tracklet,
            camera=store.cameras[camera],
            identity=identities[identity],
            **period(store, start, end),
        )
        for (tracklet, identity, _, camera, start, end), score, is_close in zip(
            tracklets.tolist(), scores.tolist(), close.tolist(), strict=True
        )
        if identity in identities
    ]

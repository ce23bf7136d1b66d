"""Scores anything that compares crops, by the standard protocol."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reid_models import match_picture
from reid_models.crops.comparing import Compare, most_similar, with_progress
from reid_models.crops.crop import (
    UNKNOWN,
    Crop,
    CropSet,
    Split,
    by_identity,
    cameras_of,
    column,
)
from reid_models.crops.layouts import read_crop_set
from reid_models.crops.viewpoints import with_viewpoints
from reid_models.metrics import correct_ranks, retrieval_scores
from reid_models.protocol import Protocol, Scores
from tracker.boxes import Floats
from tracker.errors import InputError

SINGLE_SHOT_DRAWS = 20


def evaluate_crops(
    folder: Path, protocol: Protocol, prepare: Callable[[Sequence[Crop]], Compare]
) -> Scores:
    """`prepare` is given the test crops once, and returns the way to compare them."""
    found = read_test_set(folder, protocol)
    if not (scores := score_crops(found, protocol, prepare(found.test))):
        raise InputError(f"{folder}: no query has a match from another camera, or viewpoint")
    return scores


def score_crops(found: CropSet, protocol: Protocol, compare: Compare) -> Scores | None:
    """None if no query has a match."""
    rankings = [
        correct_ranks(similarity[allowed & same], similarity[allowed & ~same])
        for split in found.splits
        for _, similarity, allowed, same in _answers(found.test, split, protocol, compare)
    ]
    if not rankings:
        return None
    if protocol.picture:
        _draw(found, protocol, compare, protocol.picture)
    return retrieval_scores(rankings) | {
        "queries": len(rankings) // len(found.splits),
        "gallery": len(found.splits[0].gallery),
        "layout": found.layout,
        "held_out": found.held_out,
    }


def read_test_set(folder: Path, protocol: Protocol) -> CropSet:
    found = read_crop_set(folder, protocol.gallery_size)
    if not all(len(split.queries) and len(split.gallery) for split in found.splits):
        raise InputError(f"{folder}: read as {found.layout}, it has no queries or no gallery")
    if protocol.identities:
        found = _some_identities(found, protocol.identities)
    if protocol.single_shot:
        found = replace(found, splits=_single_shots(found.test))
    if not all(len(split.queries) and len(split.gallery) for split in found.splits):
        raise InputError(f"{folder}: no query has a match from another camera")
    if protocol.other_viewpoints:
        test = with_viewpoints(found.test, folder, protocol.viewpoints)
        if missing := next((crop for crop in test if crop.viewpoint == UNKNOWN), None):
            raise InputError(f"{missing.path}: has no viewpoint; name a file with --viewpoints")
        found = replace(found, test=test)
    return found


def _answers(
    crops: Sequence[Crop], split: Split, protocol: Protocol, compare: Compare
) -> Iterator[tuple[int, Floats, NDArray[np.bool_], NDArray[np.bool_]]]:
    """For each query with a match: its similarities, which of them count, and which are right."""
    labels = np.stack([column(crops, "identity"), cameras_of(crops), column(crops, "viewpoint")])
    shown = np.ascontiguousarray(labels[:, split.gallery])
    rows = compare(split.queries, split.gallery)
    for query, similarity in zip(
        with_progress(split.queries.tolist(), "ranking"), rows, strict=True
    ):
        same, same_camera, same_viewpoint = shown == labels[:, query, None]
        allowed = ~same_camera if protocol.other_cameras else ~(same & same_camera)
        if protocol.other_viewpoints:
            allowed &= ~same_viewpoint
        if (allowed & same).any():
            yield query, np.nan_to_num(similarity, nan=-1.0), allowed, same


def _some_identities(found: CropSet, count: int) -> CropSet:
    identities = column(found.test, "identity")
    asked = np.unique(identities[found.splits[0].queries])
    kept = np.isin(identities, np.random.default_rng(0).permutation(asked)[:count])
    place = np.cumsum(kept) - 1
    splits = [
        Split(*(place[part[kept[part]]] for part in (split.queries, split.gallery)))
        for split in found.splits
    ]
    return replace(
        found, test=[found.test[i] for i in np.flatnonzero(kept).tolist()], splits=splits
    )


def _single_shots(crops: Sequence[Crop]) -> list[Split]:
    """Each identity gives one query from its first camera, and one gallery crop from another."""
    rng = np.random.default_rng(0)
    cameras = cameras_of(crops)
    sides = [
        (own[first], own[~first])
        for own in by_identity(crops).values()
        if not (first := cameras[own] == cameras[own].min()).all()
    ]
    return [
        Split(*(np.array([rng.choice(pair[side]) for pair in sides], int) for side in (0, 1)))
        for _ in range(SINGLE_SHOT_DRAWS)
    ]


def _draw(found: CropSet, protocol: Protocol, compare: Compare, path: Path) -> None:
    """Random queries, so that the picture shows failures as often as they happen."""
    split = found.splits[0]
    split = replace(split, queries=np.random.default_rng(0).permutation(split.queries))
    rows = []
    answers = _answers(found.test, split, protocol, compare)
    for query, similarity, allowed, same in islice(answers, match_picture.QUERIES):
        best = np.flatnonzero(allowed)[most_similar(similarity[allowed], match_picture.MATCHES)]
        matches = [(found.test[split.gallery[place]].read(), same[place]) for place in best]
        rows.append((found.test[query].read(), matches))
    match_picture.draw_matches(rows, path)

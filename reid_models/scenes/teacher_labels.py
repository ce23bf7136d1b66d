"""What `reid_models.label` wrote, as scenes: boxes merged, and clips' boxes linked into tracks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from reid_models.protocol import Protocol
from reid_models.scenes.label_file import LABEL_FILE, LabelledBox, LabelledImage, read_labels
from reid_models.scenes.scene import UNUSABLE, Objects, Scene, SceneSet, SearchTest
from tracker.boxes import iou, sides
from tracker.inference.metadata import LABELS

# DETR's scores run high: many boxes at 0.7 are parts of someone, or groups.
SURE_SCORE = 0.85
DOUBTFUL_SCORE = 0.3
SURE_SIDE = 0.025
"""As a share of the image's mean side. The teacher doubles and misplaces smaller boxes."""
SAME_OBJECT_IOU = 0.5
DUPLICATE_IOU = 0.7
# A wrong link teaches two people as one, so a box is linked only where it has no close rival.
LINK_IOU = 0.35
LINK_MARGIN = 0.25
LINK_SECONDS = 1.1
SHORTEST_TRACK = 3


def recognises(folder: Path) -> bool:
    return bool(_label_files(folder))


def read_training(folder: Path) -> list[SceneSet]:
    return [SceneSet(path.resolve().parent.name, _scenes(path)) for path in _label_files(folder)]


def read_test(folder: Path, protocol: Protocol) -> SearchTest:
    """Measures agreement with the teacher. Its tracks are too short to be searched for."""
    return SearchTest(
        [scene for each in read_training(folder) for scene in each.scenes], held_out=False
    )


def merged(record: LabelledImage) -> Objects:
    """The boxes that the image came with, and the teacher's for whatever those leave out."""
    guesses = [box for box in record.teacher if box.score >= DOUBTFUL_SCORE]
    guesses.sort(key=lambda box: -box.score)
    given, found = _objects(record.given), _objects(guesses)
    tiny = sides(found.boxes).max(axis=1) < SURE_SIDE * np.sqrt(record.width * record.height)
    found = replace(found, doubtful=found.doubtful | tiny)
    found = found[_overlaps(given, found).max(axis=0, initial=0) < SAME_OBJECT_IOU]
    # Two sure boxes may overlap more: one person stands behind another.
    limit = np.where(found.doubtful, SAME_OBJECT_IOU, DUPLICATE_IOU)
    repeats = np.triu(_overlaps(found, found) >= limit, 1)[~found.doubtful].sum(axis=0)
    return given + found[repeats == 0]


def link_tracks(frames: Sequence[Objects], seconds: Sequence[float], first: int) -> int:
    """Fill in the identities of one clip's frames, from `first`. Returns the next free number."""
    starts = np.cumsum([0, *map(len, frames)])
    tracks = np.arange(starts[-1])
    for now, (before, after) in enumerate(pairwise(frames), start=1):
        if seconds[now] - seconds[now - 1] > LINK_SECONDS:
            continue
        overlap = _overlaps(before, after)
        for old, new in zip(*np.nonzero(overlap >= LINK_IOU), strict=True):
            rivals = np.append(np.delete(overlap[old], new), np.delete(overlap[:, new], old))
            clear = overlap[old, new] - rivals.max(initial=0) >= LINK_MARGIN
            if clear and not before.doubtful[old] and not after.doubtful[new]:
                tracks[starts[now] + new] = tracks[starts[now - 1] + old]
    # The other boxes may be pieces of the same people, so they stay out of the queue too.
    lasting = np.bincount(tracks)[tracks] >= SHORTEST_TRACK
    identities = np.where(lasting, first + tracks, UNUSABLE)
    for frame, own in zip(frames, np.split(identities, starts[1:-1]), strict=True):
        frame.identities[:] = own
    return first + len(tracks)


def _objects(boxes: Sequence[LabelledBox]) -> Objects:
    return Objects.of(
        [box[:4] for box in boxes],
        [LABELS.index(box.label) for box in boxes],
        doubtful=[box.score < SURE_SCORE for box in boxes],
    )


def _overlaps(first: Objects, second: Objects) -> np.ndarray:
    return iou(first.boxes, second.boxes) * (first.labels[:, None] == second.labels)


def _label_files(folder: Path) -> list[Path]:
    return [*folder.glob(LABEL_FILE), *sorted(folder.glob(f"*/{LABEL_FILE}"))]


def _scenes(path: Path) -> list[Scene]:
    records = sorted(
        read_labels(path), key=lambda each: (each.clip or "", each.seconds, each.image)
    )
    scenes: list[Scene] = []
    identity = 0
    for clip, group in groupby(records, key=lambda record: record.clip):
        members = list(group)
        frames = [merged(record) for record in members]
        if clip:
            identity = link_tracks(frames, [record.seconds for record in members], identity)
        scenes += map(Scene, (path.parent / record.image for record in members), frames)
    return scenes

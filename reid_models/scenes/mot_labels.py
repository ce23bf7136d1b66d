"""Video or frames with MOTChallenge labels, as scenes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from reid_models.crops.label_files import reading
from reid_models.mot_sequences import LabelledSequence, find_sequences
from reid_models.protocol import Protocol
from reid_models.scenes.scene import (
    UNLABELLED,
    UNUSABLE,
    Objects,
    Query,
    Scene,
    SceneSet,
    SearchTest,
    appearances,
    query_among,
)
from tracker.boxes import Floats, areas, clip, intersections, size_of
from tracker.errors import InputError
from tracker.evaluation.mot_text import CLASS, FLAG, FRAME, ID, VISIBILITY, corners, read_mot
from tracker.inference.metadata import LABEL_OF, LABELS, Label

Item = TypeVar("Item")

# For each sequence. Neighbouring frames are nearly the same, and these are held in memory.
TRAINING_FRAMES, TEST_FRAMES = 600, 120
VISIBLE_TO_DETECT, VISIBLE_TO_RECOGNISE = 0.2, 0.5
QUERIES_PER_TRACK = 4
QUERY_OVERLAP = 0.2
"""A box that others cover by more than this is not asked about: it shows two people."""
# MOTChallenge's own numbers. It marks all but 1, pedestrian, as not to be scored.
_MOT_CLASSES: dict[int, Label | None] = {
    **dict.fromkeys((4, 6, 9, 10, 11), None),
    **dict.fromkeys((1, 2, 7, 8, 12, 13), "person"),
    **dict.fromkeys((3, 5), "vehicle"),
}


def recognises(folder: Path) -> bool:
    return bool(_part(folder, "train") or _part(folder, "test") or find_sequences(folder))


def read_training(folder: Path) -> list[SceneSet]:
    if _part(folder, "test") and not _part(folder, "train"):
        raise InputError(f"{folder}: only its test/ has labels, and that is not trained on")
    sites = _sites(_part(folder, "train") or find_sequences(folder), TRAINING_FRAMES)
    return [SceneSet(folder.resolve().name, [scene for site in sites for scene in site])]


def read_test(folder: Path, protocol: Protocol) -> SearchTest:
    """A query is searched for in its site's other cameras.

    Where a site has one camera, the two halves of each track stand in for two.
    """
    test = _part(folder, "test")
    sites = _sites(test or _part(folder, "train") or find_sequences(folder), TEST_FRAMES)
    scenes = [scene for site in sites for scene in site]
    site_of = np.repeat(np.arange(len(sites)), [len(site) for site in sites])
    cameras = np.array([scene.camera for scene in scenes])
    queries: list[Query] = []
    for seen in appearances(scenes).values():
        frames = np.array(list(seen))
        here = site_of == site_of[frames[0]]
        views = cameras
        if len(set(cameras[here])) == 1 and not protocol.other_cameras:
            views = np.arange(len(scenes)) > np.median(frames)
        for view in np.unique(views[frames]):
            own = {frame: seen[frame] for frame in frames[views[frames] == view].tolist()}
            for frame, label in _spread(list(_clear_views(scenes, own)), QUERIES_PER_TRACK):
                queries.append(query_among(frame, own[frame], here & (views != view), seen, label))
    return SearchTest(scenes, queries, held_out=bool(test))


def _part(folder: Path, name: str) -> list[LabelledSequence]:
    return find_sequences(folder / name) if (folder / name).is_dir() else []


def _spread(items: list[Item], count: int) -> list[Item]:
    places = (np.arange(count) + 0.5) * len(items) // count
    return [items[place] for place in np.unique(places.astype(int))] if items else []


def _clear_views(scenes: Sequence[Scene], boxes: dict[int, Floats]) -> Iterator[tuple[int, int]]:
    """The frames in which a track is clear of other boxes, each with the track's class."""
    for frame, box in boxes.items():
        sure = scenes[frame].objects.sure
        itself = (sure.boxes == box).all(axis=1)
        covered = intersections(box[None], sure.boxes[~itself]).sum() / areas(box)
        if covered <= QUERY_OVERLAP and sure.identities[itself].max() >= 0:
            yield frame, int(sure.labels[itself][0])


def _sites(sequences: Sequence[LabelledSequence], frames: int) -> list[list[Scene]]:
    sites: dict[Path, list[Scene]] = {}
    identities: dict[tuple[Path, int, float], int] = {}
    for sequence in sequences:
        rows = read_mot(sequence.labels)
        labels, visibility = _classes(sequence, rows)
        doubtful = (rows[:, FLAG] == 0) | (visibility < VISIBLE_TO_DETECT)
        known = labels >= 0
        numbers = np.array(
            [
                identities.setdefault((sequence.site, label, who), len(identities))
                for label, who in zip(labels, rows[:, ID], strict=True)
            ]
        )
        numbers = np.where(rows[:, ID] < 0, UNLABELLED, numbers)
        numbers[doubtful | (visibility < VISIBLE_TO_RECOGNISE)] = UNUSABLE
        unknown = Objects.unknown_except({LABELS[n] for n in set(labels[known & ~doubtful])})
        chosen = np.isin(rows[:, FRAME], _spread(np.unique(rows[:, FRAME]).tolist(), frames))
        for image, own in sequence.frames(rows[chosen]):
            now = known & (rows[:, FRAME] == own[0, FRAME])
            boxes = clip(corners(rows[now]), size_of(image))
            scene = Scene(
                sequence.source / f"{own[0, FRAME]:.0f}",
                Objects.of(boxes, labels[now], numbers[now], doubtful[now]) + unknown,
                camera=str(sequence.labels),
                encoded=cv2.imencode(".jpg", image)[1].tobytes(),
            )
            sites.setdefault(sequence.site, []).append(scene)
    return list(sites.values())


def _classes(sequence: LabelledSequence, rows: Floats) -> tuple[np.ndarray, Floats]:
    """Each row's index into `LABELS`, or -1, and how much of it is visible.

    A `labels.txt`, as CVAT writes, names the classes from 1. Rows without a class have the first.
    """
    classes = _MOT_CLASSES
    places = (path.parent / "labels.txt" for path in (sequence.labels, sequence.source))
    if path := next((place for place in places if place.is_file()), None):
        with reading(path, "a class name on each line"):
            names = path.read_text(encoding="utf-8-sig").strip().lower().splitlines()
        classes = {number: LABEL_OF.get(name.strip()) for number, name in enumerate(names, start=1)}
        if not any(classes.values()):
            raise InputError(f"{path}: names no class that is a person or a vehicle")
    # A tracker's output has world coordinates or -1 where ground truth has class and visibility.
    annotated = np.all(
        (abs(rows[:, VISIBILITY] - 0.5) <= 0.5) & np.isin(rows[:, CLASS], [*classes])
    )
    numbers = rows[:, CLASS].astype(int) if annotated else np.ones(len(rows), int)
    labels = [LABELS.index(label) if (label := classes[number]) else -1 for number in numbers]
    return np.array(labels, int), rows[:, VISIBILITY] if annotated else np.ones(len(rows))

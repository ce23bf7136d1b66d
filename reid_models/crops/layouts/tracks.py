"""Crops cut from video or frames with MOTChallenge labels."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from reid_models.crops.crop import Crop, CropSet
from reid_models.mot_sequences import LabelledSequence, find_sequences
from tracker.boxes import Floats
from tracker.evaluation.mot_text import CLASS, FLAG, FRAME, ID, VISIBILITY, corners, read_mot

LAYOUT = "MOTChallenge labels"
# Neighbouring frames are nearly the same picture, and every crop is held in memory.
CROPS_PER_TRACK = 50
MIN_VISIBILITY = 0.5
MIN_SIDE_PIXELS = 8
# MOTChallenge's distractors, occluders, reflections and crowds.
NOT_IDENTITIES = (8, 9, 10, 11, 12, 13)


def has_tracks(folder: Path) -> bool:
    return bool(_sequences(folder / "train") or _sequences(folder))


def read_tracks(folder: Path) -> CropSet:
    train, test = _sequences(folder / "train"), _sequences(folder / "test")
    if train and test:
        return CropSet.all_against_all(LAYOUT, _cut(train), _cut(test))
    return CropSet.all_against_all(LAYOUT, _cut(train or _sequences(folder)))


def _sequences(folder: Path) -> list[LabelledSequence]:
    return find_sequences(folder) if folder.is_dir() else []


def _cut(sequences: Sequence[LabelledSequence]) -> list[Crop]:
    """Where a site has one camera, the two halves of each track stand in for two cameras."""
    cameras_at = Counter(sequence.site for sequence in sequences)
    identities: dict[tuple[Path, int], int] = {}
    crops = []
    for number, sequence in enumerate(sequences):
        rows = _chosen_rows(read_mot(sequence.labels))
        middle = {who: np.median(rows[rows[:, ID] == who, FRAME]) for who in np.unique(rows[:, ID])}
        for image, boxes in sequence.frames(rows):
            for row, box in zip(boxes, corners(boxes), strict=True):
                left, top, right, bottom = np.rint(box).clip(0).astype(int)
                picture = image[top:bottom, left:right]
                if min(picture.shape[:2]) < MIN_SIDE_PIXELS:
                    continue
                later = cameras_at[sequence.site] == 1 and row[FRAME] > middle[row[ID]]
                crops.append(
                    Crop(
                        sequence.source / f"{row[FRAME]:.0f}_{row[ID]:.0f}",
                        identities.setdefault((sequence.site, row[ID]), len(identities)),
                        camera=2 * number + int(later),
                        encoded=cv2.imencode(".jpg", picture)[1].tobytes(),
                    )
                )
    return crops


def _chosen_rows(rows: Floats) -> Floats:
    """Identified, visible boxes, evenly spread along each track."""
    # A tracker's output has world coordinates or -1 where ground truth has class and visibility.
    annotated = np.all(
        (rows[:, VISIBILITY] >= 0) & (rows[:, VISIBILITY] <= 1) & (rows[:, CLASS] > 0)
    )
    usable = (rows[:, ID] >= 0) & (rows[:, FLAG] != 0)
    if annotated:
        usable &= (rows[:, VISIBILITY] >= MIN_VISIBILITY) & ~np.isin(rows[:, CLASS], NOT_IDENTITIES)
    rows = rows[usable]
    rows = rows[np.argsort(rows[:, FRAME], kind="stable")]
    chosen = np.zeros(len(rows), bool)
    for identity in np.unique(rows[:, ID]):
        track = np.flatnonzero(rows[:, ID] == identity)
        chosen[track[np.linspace(0, len(track) - 1, CROPS_PER_TRACK).astype(int)]] = True
    return rows[chosen]

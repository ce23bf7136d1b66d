"""A detector's average precision at an IoU of 0.5, by the rules of PASCAL VOC from 2010 on."""

from collections.abc import Sequence

import numpy as np

from reid_models.scenes.scene import Objects
from tracker.boxes import iou
from tracker.inference.detector import Detections
from tracker.inference.metadata import LABELS, Label

MATCH_IOU = 0.5


def ap50(found: Sequence[Detections], truth: Sequence[Objects]) -> dict[Label, float]:
    """In percent, for each class that the truth has. Both are given frame by frame."""
    scores = {}
    for number, label in enumerate(LABELS):
        if total := sum(int((objects.sure.labels == number).sum()) for objects in truth):
            judged = verdicts(found, truth, number)
            hits = np.array([hit for _, hit in sorted(judged, key=lambda v: (-v[0], v[1]))], bool)
            precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
            best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
            scores[label] = round(100 * float(best_from_here[hits].sum()) / total, 2)
    return scores


def verdicts(
    found: Sequence[Detections], truth: Sequence[Objects], label: int
) -> list[tuple[float, bool]]:
    """The score of each detection of a class, and whether it is right.

    Those on a doubtful box are left out, and so are frames that do not label that class.
    """
    return [
        verdict
        for detections, objects in zip(found, truth, strict=True)
        if objects.cover(label)
        for verdict in _judge(
            detections[detections.labels == label], objects[objects.labels == label]
        )
    ]


def _judge(detections: Detections, objects: Objects) -> list[tuple[float, bool]]:
    detections = detections[np.argsort(-detections.scores, kind="stable")]
    taken: set[int] = set()
    judged = []
    for score, overlaps in zip(
        detections.scores.tolist(), iou(detections.boxes, objects.boxes), strict=True
    ):
        if overlaps.max(initial=0) < MATCH_IOU:
            judged.append((score, False))
        elif not objects.doubtful[best := int(overlaps.argmax())]:
            judged.append((score, best not in taken))
            taken.add(best)
    return judged

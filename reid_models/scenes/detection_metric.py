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
        wanted = [objects[objects.labels == number] for objects in truth]
        if total := sum(len(objects.sure) for objects in wanted):
            judged = [
                verdict
                for detections, objects in zip(found, wanted, strict=True)
                for verdict in _judge(detections[detections.labels == number], objects)
            ]
            hits = np.array([hit for _, hit in sorted(judged, key=lambda v: (-v[0], v[1]))], bool)
            precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
            best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
            scores[label] = round(100 * float(best_from_here[hits].sum()) / total, 2)
    return scores


def _judge(detections: Detections, objects: Objects) -> list[tuple[float, bool]]:
    """Each detection's score and whether it is right. Those on a doubtful box are left out."""
    detections = detections[np.argsort(-detections.scores, kind="stable")]
    taken: set[int] = set()
    verdicts = []
    for score, overlaps in zip(
        detections.scores.tolist(), iou(detections.boxes, objects.boxes), strict=True
    ):
        if overlaps.max(initial=0) < MATCH_IOU:
            verdicts.append((score, False))
        elif not objects.doubtful[best := int(overlaps.argmax())]:
            verdicts.append((score, best not in taken))
            taken.add(best)
    return verdicts

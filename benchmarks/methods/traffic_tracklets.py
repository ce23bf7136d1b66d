"""Model-labelled vehicles from traffic videos: each is what the tracker follows by motion alone."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from tracker import Tracker
from tracker.boxes import Floats, Image, crop, sides, size_of, to_centres
from tracker.sources.opening import open_source
from tracker.tracking.crops import hidden_shares

CROPS = 8
_LEAST_CROPS, _LEAST_SIDE, _LEAST_SCORE, _MOST_HIDDEN = 4, 20, 0.55, 0.15
_EDGE_PIXELS = 3
_STEP_SECONDS = 0.1


def tracklets(video: Path) -> Iterator[list[Image]]:
    """A few whole crops of each vehicle, evenly spread along its way."""
    found: dict[int, list[tuple[Floats, Image]]] = defaultdict(list)
    site = Tracker(["road"], classes="vehicle", vehicle_model="none", tracking={"rate": 100})
    with site, closing(open_source(video)) as source:
        due = 0.0
        for frame in source.frames():
            if frame.seconds < due or (image := frame.image()) is None:
                continue
            due = frame.seconds + _STEP_SECONDS - 0.01
            seen = site.update("road", image, frame.seconds)
            boxes = np.array([each.box for each in seen]).reshape(-1, 4)
            clear = (hidden_shares(boxes, boxes) <= _MOST_HIDDEN) & _whole(boxes, image)
            for each, box, usable in zip(seen, boxes, clear, strict=True):
                if usable and each.global_id and each.score >= _LEAST_SCORE:
                    found[each.global_id].append((box, crop(image, box).copy()))
    for own in found.values():
        first, last = to_centres(own[0][0]), to_centres(own[-1][0])
        # One that is parked shows one picture, and its ID may pass to a neighbour.
        if len(own) >= _LEAST_CROPS and np.hypot(*(last - first)[:2]) > first[2:].min() / 2:
            yield [
                own[row][1] for row in np.unique(np.linspace(0, len(own) - 1, CROPS).astype(int))
            ]


def _whole(boxes: Floats, image: Image) -> np.ndarray:
    margins = np.hstack([boxes[:, :2], size_of(image) - boxes[:, 2:]])
    return (margins.min(axis=1) >= _EDGE_PIXELS) & (sides(boxes).min(axis=1) >= _LEAST_SIDE)

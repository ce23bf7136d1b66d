"""Scores a detector on whole frames: AP50, and person search if the data has identities."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol as Interface

import numpy as np

from reid_models import match_picture
from reid_models.crops.comparing import with_progress
from reid_models.protocol import Protocol, Scores
from reid_models.scenes.detection_metric import ap50
from reid_models.scenes.layouts import read_test
from reid_models.scenes.scene import Query, Scene
from reid_models.scenes.search_metric import Gallery, search_scores
from tracker.boxes import Floats, Image, clip, crop, iou, size_of
from tracker.errors import InputError
from tracker.inference.detector import Detections, Detector, suppress
from tracker.inference.session import Model

LOWEST_SCORE = 0.01
# The published protocol's.
GALLERY_SCORE = 0.5
SUPPRESSION_IOU = 0.4


class Searcher(Interface):
    def detect(self, image: Image) -> Detections:
        """Down to `LOWEST_SCORE`, after suppression at `SUPPRESSION_IOU`."""

    def describe(self, image: Image, box: Floats) -> Floats:
        """The unit vector of whoever is in a given box."""


class ExportedSearcher:
    """An ONNX file takes no box, so a query is described by the detection that fits it best."""

    def __init__(self, model: Model) -> None:
        self._detector = Detector(model)

    def detect(self, image: Image) -> Detections:
        return suppress(self._detector.candidates(image, LOWEST_SCORE), SUPPRESSION_IOU)

    def describe(self, image: Image, box: Floats) -> Floats:
        found = self._detector.candidates(image, 0)
        assert found.vectors is not None
        if not len(found):
            return np.zeros(found.vectors.shape[1], np.float32)
        return found.vectors[iou(box[None], found.boxes).argmax()]


def evaluate_detector(model: Model, folder: Path, protocol: Protocol) -> Scores:
    return evaluate_searcher(ExportedSearcher(model), folder, protocol)


def evaluate_searcher(searcher: Searcher, folder: Path, protocol: Protocol) -> Scores:
    if protocol.other_viewpoints or protocol.single_shot or protocol.identities:
        raise InputError("--other-viewpoints, --single-shot and --identities are for crops only")
    test = read_test(folder, protocol)
    scenes, queries = test.scenes, [query for query in test.queries if query.targets]
    if not queries and (protocol.picture or protocol.other_cameras):
        raise InputError(f"{folder}: no query has a match in another frame or camera")
    found = [searcher.detect(scene.read()) for scene in with_progress(scenes, "detecting")]
    scores: Scores = {}
    if queries and found[0].vectors is not None:
        gallery = Gallery([each[each.scores >= GALLERY_SCORE] for each in found])
        asked = [
            (query, searcher.describe(scenes[query.frame].read(), query.box))
            for query in with_progress(queries, "describing queries")
        ]
        scores = search_scores(gallery.rank(query, vector) for query, vector in asked)
        if protocol.picture:
            _draw(scenes, gallery, asked, protocol.picture)
    elif protocol.picture:
        raise InputError("--picture: this detector gives no identity vectors to search with")
    precision = ap50(found, [scene.objects for scene in scenes])
    scores |= {f"{label}_AP50": value for label, value in precision.items()}
    return scores | {"frames": len(scenes), "held_out": test.held_out}


def _draw(
    scenes: Sequence[Scene], gallery: Gallery, asked: Sequence[tuple[Query, Floats]], path: Path
) -> None:
    def cut(frame: int, box: Floats) -> Image:
        image = scenes[frame].read()
        return crop(image, clip(box, size_of(image))).copy()

    rows = []
    for number in np.random.default_rng(0).permutation(len(asked))[: match_picture.QUERIES]:
        query, vector = asked[number]
        ranking = gallery.rank(query, vector)
        best = zip(ranking.order[: match_picture.MATCHES], ranking.hits, strict=False)
        matches = [(cut(gallery.frames[row], gallery.boxes[row]), hit) for row, hit in best]
        rows.append((cut(query.frame, query.box), matches))
    match_picture.draw_matches(rows, path)

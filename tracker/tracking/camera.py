"""One camera's pipeline. Its updates depend on its own frames alone, so a replay is repeatable."""

from dataclasses import replace

import numpy as np

from tracker.boxes import Image, Size, rescale, size_of
from tracker.inference.detector import Detections
from tracker.inference.models import LoadedModels
from tracker.settings import Settings
from tracker.sources.frame import Frame
from tracker.tracking.crops import CropChooser, hidden_shares
from tracker.tracking.tracklets import Linker
from tracker.tracking.updates import FRAME, SIGHTING, CameraUpdate

PUBLISH_LAG_SECONDS = 0.39
"""How much later video a published box may use. No frame waits longer for its update."""


class CameraTracker:
    def __init__(self, camera: int, settings: Settings, models: LoadedModels) -> None:
        self.camera = camera
        self.frames = 0
        self.seconds = -np.inf
        self._settings = settings
        self._detector = models.detector
        self._linker = Linker(camera, settings.tracking)
        self._chooser = CropChooser(models.embedders)
        self._size: Size = (0, 0)
        self._waiting: list[tuple[int, float, Size]] = []
        self._last_look = -np.inf

    def step(self, frame: Frame, given: Detections | None = None) -> list[CameraUpdate]:
        """Take the next frame. With `given` detections it is looked at even if it is not due."""
        updates = []
        if self._waiting and frame.seconds - self._waiting[0][1] > PUBLISH_LAG_SECONDS:
            updates.append(self._update(self.seconds))
        if not self.frames:
            self._size = frame.size
        # Due if this frame is nearer to the ideal time than the next one will be.
        next_half = frame.seconds + (frame.seconds - self.seconds) / 2
        due = next_half - self._last_look >= 1 / self._settings.tracking.rate - 1e-6
        self.frames, self.seconds = frame.number, frame.seconds
        self._waiting.append((frame.number, frame.seconds, frame.size))
        wanted = given is not None or (due and self._detector)
        if wanted and (image := frame.image()) is not None:
            updates.append(self._look(image, self._detect(image) if given is None else given))
        return updates

    def finish(self, seconds: float) -> list[CameraUpdate]:
        """The last updates, for a source that ended at `seconds`."""
        if not self.frames:
            return []
        rest = self._update(self.seconds)
        return [rest, replace(self._update(seconds), ended=tuple(self._linker.end_all()))]

    def _detect(self, image: Image) -> Detections:
        assert self._detector is not None
        settings = self._settings
        return self._detector.detect(image, settings.tracking.min_score, settings.classes)

    def _look(self, image: Image, found: Detections) -> CameraUpdate:
        seconds = self._last_look = self.seconds
        scaled = replace(found, boxes=rescale(found.boxes, size_of(image), self._size))
        linked = self._linker.link(scaled, seconds)
        kept = linked.detections
        sightings = np.empty(len(kept), SIGHTING)
        sightings["tracklet"], sightings["seconds"] = linked.tracklets, seconds
        sightings["box"], sightings["score"] = kept.boxes, kept.scores
        sightings["label"] = kept.labels
        sightings["hidden"] = hidden = hidden_shares(kept.boxes, kept.boxes)
        in_image = replace(kept, boxes=rescale(kept.boxes, self._size, size_of(image)))
        views = self._chooser.views(image, in_image, linked.tracklets, hidden, seconds)
        self._chooser.forget(linked.ended)
        return replace(
            self._update(seconds),
            looked=True,
            sightings=sightings,
            follows=tuple(linked.follows),
            views=tuple(views),
            ended=tuple(linked.ended),
        )

    def _update(self, seconds: float) -> CameraUpdate:
        frames, self._waiting = np.array(self._waiting, FRAME), []
        return CameraUpdate(self.camera, seconds, self._size, frames)

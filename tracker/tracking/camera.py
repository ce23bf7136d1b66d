"""One camera's pipeline. Its updates depend on its own frames alone, so a replay is repeatable."""

import time
from dataclasses import replace
from functools import cache

import numpy as np

from tracker.boxes import Image, Size, areas, rescale, size_of
from tracker.counting.shapes import ignored
from tracker.inference.detector import Detections
from tracker.inference.models import LoadedModels
from tracker.settings import Settings
from tracker.sources.frame import Change, Clip, Frame
from tracker.tracking.crops import FULL_PIXELS, CropChooser, hidden_shares
from tracker.tracking.given import DetectionFile, accepted
from tracker.tracking.stillness import Stillness
from tracker.tracking.tracklets import Linker
from tracker.tracking.updates import (
    FRAME,
    JUST_AFTER_SECONDS,
    PUBLISH_LAG_SECONDS,
    SIGHTING,
    CameraUpdate,
    Standing,
)

_TRAFFIC_HASTE = 1.5  # times the usual rate: a car can move by its own length between two looks


class CameraTracker:
    """`file` takes the detector's place."""

    def __init__(
        self,
        camera: int,
        settings: Settings,
        models: LoadedModels,
        standing: Standing | None = None,
        file: DetectionFile | None = None,
    ) -> None:
        standing = standing or Standing()
        self.camera = camera
        self.frames, self.seconds, self.clip = standing.frames, standing.seconds, standing.clip
        """Of the last frame that it took."""
        self.looks_a_second = np.inf if file else settings.tracking.rate
        """How many frames it needs the image of. A further look takes the next that has one."""
        self._settings = settings
        self._stillness = Stillness()
        self._found: Detections | None = None
        self._detector, self._file = models.detector, file
        self._linker = Linker(camera, settings.tracking, standing.last_tracklet)
        self._linker.recall(standing.sightings)
        self._chooser = CropChooser(models.embedders, settings.crops)
        self._size = standing.size
        self._waiting: list[tuple[int, float, Size]] = []
        self._new_clips: list[Clip] = []
        self._last_look = -np.inf
        self._rate = settings.tracking.rate
        self._behind = False

    def is_due(self, frame: Frame) -> bool:
        """Whether this frame is nearer to the time of the next look than the next one will be."""
        next_half = frame.seconds + (frame.seconds - self.seconds) / 2
        return next_half - self._last_look >= 1 / self._rate - 1e-6

    def step(self, frame: Frame, given: Detections | None = None) -> list[CameraUpdate]:
        """Take the next frame. With `given` detections it is looked at even if it is not due."""
        updates = self.flush(frame.seconds - PUBLISH_LAG_SECONDS)
        due = self.is_due(frame)
        self._behind |= due and frame.stale
        self._size = self._size or frame.size
        if frame.clip and frame.clip != self.clip:
            self._new_clips.append(frame.clip)
        self.frames, self.seconds, self.clip = frame.number, frame.seconds, frame.clip
        self._waiting.append((frame.number, frame.seconds, frame.size))
        able = self._file.covers(frame.number) if self._file else self._detector
        if given is not None or (due and able and not frame.stale):
            updates += self._glance(replace(frame, image=cache(frame.image)), given)
        return updates

    def flush(self, before_seconds: float) -> list[CameraUpdate]:
        """Pass on the frames that wait for the next look, if one is older than this."""
        overdue = self._waiting and self._waiting[0][1] < before_seconds
        return [self._update(self.seconds)] if overdue else []

    def finish(self, seconds: float = -np.inf) -> list[CameraUpdate]:
        """The last updates of a source that has ended, or that went down at this time."""
        updates, ended = self.flush(np.inf), tuple(self._linker.end_all())
        self._chooser.forget(ended)
        last = replace(self._update(max(seconds, self.seconds + JUST_AFTER_SECONDS)), ended=ended)
        return [*updates, last] if ended else updates

    def announce(self, change: Change) -> CameraUpdate:
        return replace(self._update(change.seconds), change=change)

    def _glance(self, frame: Frame, given: Detections | None) -> list[CameraUpdate]:
        """An unchanged picture holds what it held. If that is nothing, there is nothing to do."""
        if given is None and not self._file:
            if (pixels := (frame.brightness or frame.image)()) is None:
                return []
            if self._stillness.unchanged(pixels, frame.seconds):
                if self._linker.is_idle:
                    self._last_look, self._behind = frame.seconds, False
                    return []
                given = self._found
        image = frame.image()
        return [] if image is None else [self._look(frame, image, given)]

    def _detect(self, frame: Frame, image: Image) -> Detections:
        settings = self._settings
        if self._file:
            found = self._file.in_frame(frame.number)
            found = replace(found, boxes=rescale(found.boxes, frame.size, size_of(image)))
            return accepted(found, settings, image)
        assert self._detector is not None
        self._found = self._detector.detect(image, settings.tracking.min_score, settings.classes)
        return self._found

    def _look(self, frame: Frame, image: Image, given: Detections | None) -> CameraUpdate:
        size, seconds, started = self._size or frame.size, frame.seconds, time.perf_counter()
        found = self._detect(frame, image) if given is None else given
        if (setup := self._settings.cameras[self.camera]).ignore:
            found = found[~ignored(setup, found.boxes, size_of(image))]
        detected = time.perf_counter()
        scaled = replace(found, boxes=rescale(found.boxes, size_of(image), size))
        linked = self._linker.link(scaled, seconds)
        self._rate = self._settings.tracking.rate * (
            _TRAFFIC_HASTE if self._linker.has_traffic else 1
        )
        kept = linked.detections
        sightings = np.empty(len(kept), SIGHTING)
        sightings["tracklet"], sightings["seconds"] = linked.tracklets, seconds
        sightings["box"], sightings["score"] = kept.boxes, kept.scores
        sightings["label"] = kept.labels
        sightings["hidden"] = hidden = hidden_shares(kept.boxes, kept.boxes)
        in_image = replace(kept, boxes=rescale(kept.boxes, size, size_of(image)))
        tracked = time.perf_counter()
        views = self._chooser.views(image, in_image, linked.tracklets, hidden, seconds)
        self._chooser.forget(linked.ended)
        work = {
            "detect_seconds": detected - started,
            "embed_seconds": time.perf_counter() - tracked,
            "small_boxes": int((areas(in_image.boxes) < FULL_PIXELS**2).sum()),
            "skipped_looks": self._skipped_looks(seconds),
        }
        self._last_look, self._behind = seconds, False
        return replace(
            self._update(seconds),
            looked=True,
            sightings=sightings,
            follows=tuple(linked.follows),
            views=tuple(views),
            ended=tuple(linked.ended),
            work=work,
        )

    def _skipped_looks(self, seconds: float) -> int:
        """How many fell out since the last, because newer frames were waiting."""
        if not (self._behind and np.isfinite(self._last_look)):
            return 0
        return max(round((seconds - self._last_look) * self._settings.tracking.rate) - 1, 0)

    def _update(self, seconds: float) -> CameraUpdate:
        frames, self._waiting = np.array(self._waiting, FRAME), []
        clips, self._new_clips = tuple(self._new_clips), []
        return CameraUpdate(self.camera, seconds, self._size or (0, 0), frames, clips=clips)

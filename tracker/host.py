"""The engine for an application that has its own frames."""

import math
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tracker.association.numbering import Event
from tracker.boxes import Image, size_of
from tracker.errors import InputError
from tracker.inference.detector import MAX_DETECTIONS, Detections
from tracker.inference.metadata import LABELS, Label
from tracker.inference.models import load_models
from tracker.outputs.folder import claim_folder
from tracker.settings import Settings
from tracker.site import Site
from tracker.sources.frame import Frame, Report, check_size
from tracker.tracking.camera import CameraTracker
from tracker.tracking.updates import FRAME
from tracker.yaml_file import validate

MAX_UNREAD_EVENTS = 100_000
_SAME_TIME_STEP_SECONDS = 1e-4


@dataclass(frozen=True, slots=True)
class Seen:
    """One object in one frame."""

    global_id: int | None
    """None until it is confirmed."""
    label: Label
    box: tuple[float, float, float, float]
    """x1, y1, x2, y2 in pixels."""
    score: float


class Tracker:
    """Tracks across cameras from frames that the caller supplies. Instances share nothing.

    A camera is a name, or a mapping with the keys of cams.yaml. Further keyword arguments are
    that file's other keys, such as `links`, `remember` and `classes`. Different cameras may be
    updated from different threads.
    """

    def __init__(
        self,
        cameras: Sequence[str | Mapping[str, Any]],
        *,
        detector: str | Path | None = None,
        person_model: str | Path | None = None,
        vehicle_model: str | Path | None = None,
        output: str | Path | None = None,
        overwrite: bool = False,
        **settings: Any,
    ) -> None:
        if isinstance(cameras, str):
            raise InputError(f'Tracker: cameras: should be a list, as in ["{cameras}"]')
        named = {"detector": detector, "person": person_model, "vehicle": vehicle_model}
        settings["models"] = {**settings.get("models", {}), **{k: v for k, v in named.items() if v}}
        settings["cameras"] = [dict(c) if isinstance(c, Mapping) else {"name": c} for c in cameras]
        self.settings = validate(Settings, settings, "Tracker")
        if self.settings.video or self.settings.duration:
            raise InputError("Tracker: video and duration apply to tracker.run alone")
        models = load_models(self.settings)
        self._started = time.monotonic()
        folder = None if output is None else claim_folder(Path(output), overwrite)
        self._site = Site(self.settings, models, folder)
        self._cameras = {
            name: CameraTracker(index, self.settings, models)
            for index, name in enumerate(self.settings.names)
        }
        self._has_detector = models.detector is not None
        self._timestamps: dict[str, float] = {}
        self._events: deque[Event] = deque(maxlen=MAX_UNREAD_EVENTS)
        self._lock = threading.Lock()
        self._closed = False

    def update(
        self, camera: str, frame: Image, timestamp: float, detections: ArrayLike | None = None
    ) -> list[Seen]:
        """Take a camera's next BGR frame, captured at `timestamp` seconds, and say what is in it.

        `detections` replaces the detector for this frame: (N, 6) rows of x1, y1, x2, y2, score
        and class (0 person, 1 vehicle). A call that is refused changes nothing.
        """
        camera, timestamp = str(camera), float(timestamp)
        self._check(camera, frame, timestamp)
        given = None if detections is None else self._read(detections, frame)
        tracker = self._cameras[camera]
        if given is None and not (self._has_detector or tracker.frames):
            raise InputError("Tracker: no detector; pass detector=, or give update() detections=")
        self._timestamps[camera] = timestamp
        seconds = max(timestamp, tracker.seconds + _SAME_TIME_STEP_SECONDS)
        taken = Frame(tracker.frames + 1, seconds, size_of(frame), lambda: frame)
        updates = tracker.step(taken, given)
        stamp = np.array([(taken.number, seconds, taken.size)], FRAME)
        with self._lock:
            for update in updates:
                self._events += self._site.take(update)
            rows = self._site.rows(tracker.camera, stamp, unconfirmed=True)
        columns = (rows[name].tolist() for name in ("identity", "label", "box", "score"))
        return [
            Seen(identity if identity > 0 else None, LABELS[label], tuple(box), score)
            for identity, label, box, score in zip(*columns, strict=True)
        ]

    def events(self) -> list[Event]:
        """The merges and splits since the last call, oldest first."""
        with self._lock:
            events = list(self._events)
            self._events.clear()
        return events

    def close(self) -> None:
        """Solve once more and complete the output folder. `events` can still be read."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
            for tracker in self._cameras.values():
                for update in tracker.finish(tracker.seconds):
                    self._events += self._site.take(update)
            self._events += self._site.close()
            if self._site.record:
                reports = [Report() for _ in self._cameras]
                self._site.record.summarise(self._started, reports, complete=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check(self, camera: str, frame: Image, timestamp: float) -> None:
        if self._closed:
            raise InputError("this Tracker is closed")
        if camera not in self._cameras:
            raise InputError(
                f'unknown camera "{camera}"; the cameras are {", ".join(self._cameras)}'
            )
        if not (
            isinstance(frame, np.ndarray)
            and frame.dtype == np.uint8
            and frame.shape[2:] == (3,)
            and frame.size
        ):
            raise InputError(
                f"{camera}: a frame should be a uint8 array of height × width × 3, BGR"
            )
        check_size(size_of(frame), camera)
        if not math.isfinite(timestamp):
            raise InputError(f"{camera}: the timestamp should be a finite number of seconds")
        if timestamp < (last := self._timestamps.get(camera, timestamp)):
            raise InputError(f"{camera}: time runs backwards, from {last} to {timestamp} seconds")

    def _read(self, detections: ArrayLike, frame: Image) -> Detections:
        rows = np.asarray(detections, float)
        rows = rows if rows.size else rows.reshape(0, 6)
        if rows.shape[1:] != (6,) or not np.isfinite(rows).all():
            raise InputError(
                "detections: should be finite (N, 6) rows of x1, y1, x2, y2, score, class"
            )
        if len(rows) > MAX_DETECTIONS:
            raise InputError(f"detections: {len(rows)} are past the limit of {MAX_DETECTIONS}")
        if not np.isin(rows[:, 5], range(len(LABELS))).all():
            raise InputError("detections: a class should be 0 (person) or 1 (vehicle)")
        if (rows[:, 2:4] < rows[:, :2]).any():
            raise InputError("detections: x2 or y2 is less than x1 or y1; give corners, not sizes")
        found = Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(int))
        wanted = np.isin(found.labels, [LABELS.index(label) for label in self.settings.classes])
        return found[wanted & (found.scores >= self.settings.tracking.min_score)].within(frame)

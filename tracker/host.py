"""The engine for an application that has its own frames."""

import math
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tracker.boxes import Image, size_of
from tracker.errors import InputError
from tracker.events.event import Event
from tracker.inference.metadata import LABELS, Label
from tracker.inference.models import load_models
from tracker.outputs.folder import claim_folder
from tracker.outputs.record import Record
from tracker.outputs.summary import write_summary
from tracker.settings import Settings
from tracker.site import Site
from tracker.sources.frame import Frame, check_size
from tracker.store.resuming import check_resumable
from tracker.tracking.camera import CameraTracker
from tracker.tracking.given import accepted, read_rows
from tracker.tracking.updates import FRAME, Standing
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
        resume: bool = False,
        **settings: Any,
    ) -> None:
        if isinstance(cameras, str):
            raise InputError(f'Tracker: cameras: should be a list, as in ["{cameras}"]')
        named = {"detector": detector, "person": person_model, "vehicle": vehicle_model}
        settings["models"] = {**settings.get("models", {}), **{k: v for k, v in named.items() if v}}
        settings["cameras"] = [dict(c) if isinstance(c, Mapping) else {"name": c} for c in cameras]
        self.settings = validate(Settings, settings, "Tracker")
        _refuse_what_needs_a_run(self.settings, output is not None)
        self._models = models = load_models(self.settings)
        self._started = time.monotonic()
        with ExitStack() as stack:
            record = None
            if output is not None:
                folder = stack.enter_context(claim_folder(Path(output), overwrite, resume))
                check_resumable(folder.store, self.settings, live=False)
                record = Record(folder, self.settings, models.facts)
            self._site = Site(self.settings, models.facts, record)
            self._folder_lock = stack.pop_all()
        standings = record.standings if record else [Standing()] * len(self.settings.cameras)
        self._cameras = {
            name: CameraTracker(index, self.settings, models, standings[index])
            for index, name in enumerate(self.settings.names)
        }
        self._timestamps = {name: camera.seconds for name, camera in self._cameras.items()}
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
        given = (
            None if detections is None else accepted(read_rows(detections), self.settings, frame)
        )
        tracker = self._cameras[camera]
        if given is None and not (self._models.detector or tracker.frames):
            raise InputError("Tracker: the detector is none, so update() needs detections=")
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
            with self._folder_lock:
                for tracker in self._cameras.values():
                    for update in tracker.finish():
                        self._events += self._site.take(update)
                self._events += self._site.close()
                if record := self._site.record:
                    write_summary(
                        record.folder,
                        self.settings,
                        record.figures,
                        seconds=round(time.monotonic() - self._started, 3),
                        provider=self._models.provider,
                        complete=True,
                    )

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
        if timestamp < (last := self._timestamps[camera]):
            raise InputError(f"{camera}: time runs backwards, from {last} to {timestamp} seconds")


def _refuse_what_needs_a_run(settings: Settings, has_output: bool) -> None:
    for key in ("video", "duration", "serve", "cluster"):
        if getattr(settings, key):
            raise InputError(f"Tracker: {key}: applies to tracker.run alone")
    if any(camera.detections for camera in settings.cameras):
        raise InputError("Tracker: cameras: detections: give them to update() instead")
    if settings.events.mqtt and not has_output:
        raise InputError(
            "Tracker: events.mqtt: needs output=, since events are sent from the store"
        )

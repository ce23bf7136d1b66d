"""One run from start to end: open the sources, track them, and write the folder."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from tracker.errors import InputError
from tracker.feeds import Feed, Merge, core_count
from tracker.inference.models import load_models
from tracker.outputs.folder import check_folder, claim_folder
from tracker.outputs.mosaic import Footage, write_mosaic
from tracker.outputs.record import Summary
from tracker.outputs.recording import Recording
from tracker.settings import Camera, Settings
from tracker.site import Site
from tracker.sources.frame import Source
from tracker.sources.opening import open_source
from tracker.store.reader import StoreReader
from tracker.tracking.camera import CameraTracker

Progress = Callable[[str, float, float | None], None]
"""Takes a stage's name, the work done, and the total if that is known."""

_OPENED_AT_ONCE = 32


class Job:
    """Making one checks all input, and touches the output folder only if that is sound.

    `origin` is what errors call the settings' source. Setting `stop` ends the present stage early
    and leaves valid outputs.
    """

    def __init__(
        self, settings: Settings, origin: str, output: Path | None, overwrite: bool
    ) -> None:
        self.stop = threading.Event()
        check_folder(output, overwrite, [Path(camera.source or "") for camera in settings.cameras])
        models = load_models(settings, threads=max(core_count() // len(settings.cameras), 1))
        self._started = time.monotonic()
        opened = _open_all(settings, origin)
        with ExitStack() as undo:
            for source, _ in opened:
                undo.callback(source.close)
            if models.detector is None:
                raise InputError(
                    "no detector: name an ONNX file with --detector or models.detector"
                )
            self.folder = claim_folder(output, overwrite)
            undo.pop_all()
        self.live = any(source.live for source, _ in opened)
        if settings.mot is None:
            settings = settings.model_copy(update={"mot": bool(settings.duration or not self.live)})
        self.settings, self.models = settings, models
        self._recordings = {
            camera: Recording(self.folder.recording(camera), source.fps)
            for camera, (source, _) in enumerate(opened)
            if settings.video and source.live
        }
        self._clock_origin = min(
            (at for source, at in opened if source.live), default=self._started
        )
        self._feeds = [
            Feed(
                source,
                CameraTracker(camera, settings, models),
                start + (at - self._clock_origin if source.live else 0),
                self._recordings[camera].add if camera in self._recordings else None,
            )
            for camera, ((source, at), start) in enumerate(
                zip(opened, settings.start_seconds, strict=True)
            )
        ]

    def run(self, progress: Progress = lambda *_: None) -> Summary:
        site = Site(self.settings, self.models, self.folder)
        assert site.record
        complete = False
        try:
            with closing(site):
                self._track(site, progress)
            complete = not self.stop.is_set()
            self.stop.clear()
            if self.settings.video:
                self._draw([figures["frames"] for figures in site.record.figures], progress)
        finally:
            reports = [feed.source.report for feed in self._feeds]
            summary = site.record.summarise(self._started, reports, complete)
        return summary

    def _track(self, site: Site, progress: Progress) -> None:
        until = self.settings.duration or math.inf
        total = sum(
            max(min(feed.source.duration_seconds or math.inf, until - feed.start_seconds), 0)
            * feed.source.fps
            for feed in self._feeds
        )
        done = 0
        with ExitStack() as stack:
            for recording in self._recordings.values():
                stack.callback(recording.close)
            for update in stack.enter_context(
                closing(Merge(self._feeds, until, self._clock_origin, self.stop))
            ):
                site.take(update)
                done += len(update.frames)
                progress("tracking", done, total if total < math.inf else None)

    def _draw(self, frames: list[int], progress: Progress) -> None:
        with ExitStack() as stack:
            footage = []
            for index, (camera, feed) in enumerate(
                zip(self.settings.cameras, self._feeds, strict=True)
            ):
                if copy := self._recordings.get(index):
                    stack.callback(copy.path.unlink, missing_ok=True)
                if not frames[index]:
                    continue
                source = open_source(copy.path) if copy else _open(camera)
                stack.callback(source.close)
                size = copy.size if copy else None
                footage.append(
                    Footage(index, camera.name, source, feed.start_seconds, frames[index], size)
                )
            store = stack.enter_context(closing(StoreReader(self.folder.store)))
            for done in stack.enter_context(
                closing(write_mosaic(self.folder.video, footage, store))
            ):
                progress("drawing", done, sum(frames))
                if self.stop.is_set():
                    break


def _open(camera: Camera) -> Source:
    if camera.source is None:
        raise InputError("missing")
    return open_source(camera.source, camera.fps)


def _open_all(settings: Settings, origin: str) -> list[tuple[Source, float]]:
    """Each camera's source, and the `time.monotonic` of its first frame."""
    with ThreadPoolExecutor(_OPENED_AT_ONCE) as pool:
        attempts = [
            pool.submit(lambda c: (_open(c), time.monotonic()), c) for c in settings.cameras
        ]
    for index, attempt in enumerate(attempts):
        if error := attempt.exception():
            for other in attempts:
                if not other.exception():
                    other.result()[0].close()
            if isinstance(error, InputError | OSError):
                raise InputError(f"{origin}: cameras[{index}].source: {error}")
            raise error
    return [attempt.result() for attempt in attempts]

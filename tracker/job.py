"""One run from start to end: check the input, track it, and write the folder."""

import gc
import logging
import math
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from tracker.errors import InputError
from tracker.feeds.feed import Feed, Order, Watcher, make_feed
from tracker.feeds.merge import Merge
from tracker.feeds.plan import make_plan
from tracker.feeds.turns import core_count
from tracker.inference.models import load_models
from tracker.outputs.folder import check_folder, claim_folder
from tracker.outputs.record import Record
from tracker.outputs.run_video import RunVideo
from tracker.outputs.summary import Summary, write_summary
from tracker.settings import Settings
from tracker.site import Site
from tracker.store.resuming import LiveClock, check_resumable
from tracker.tracking.updates import CameraUpdate

Progress = Callable[[str, float, float | None], None]
"""Takes a stage's name, the work done, and the total if that is known."""

log = logging.getLogger(__name__)


def collect_garbage_rarely() -> None:
    """For a process that only tracks. A large site holds millions of objects, nearly all freed by
    their counts, and Python's default would spend a tenth of its time searching them for cycles."""
    gc.set_threshold(5000, 20, 20)


class Job:
    """Making one checks all input, and touches the output folder only if that is sound.

    `origin` is what errors call the settings' source. A live run always resumes, unless it
    overwrites. Setting `stop` ends the present stage early and leaves valid outputs.
    """

    def __init__(
        self,
        settings: Settings,
        origin: str,
        output: Path | None,
        overwrite: bool,
        resume: bool = False,
    ) -> None:
        self.stop = threading.Event()
        # In a cluster this machine's models serve searches alone, and it may have no GPU.
        own = settings.model_copy(update={"device": "cpu"}) if settings.cluster else settings
        self.models = load_models(own, threads=max(core_count() // len(settings.cameras), 1))
        self._started = time.monotonic()
        self.plan = make_plan(settings, origin)
        self.live = self.plan.live
        if self.models.detector is None and not all(self.plan.files):
            raise InputError(f"{origin}: models.detector: none needs detections for every camera")
        if settings.mot is None:
            settings = settings.model_copy(update={"mot": bool(settings.duration or not self.live)})
        self.settings = settings
        inputs = [Path(each) for c in settings.cameras for each in (*c.source, c.detections or "")]
        check_folder(output, overwrite, resume or self.live, inputs)
        with ExitStack() as stack:
            self.server = None
            if settings.events.mqtt:
                from tracker.events.mqtt import client_for

                client_for(settings.events.mqtt)
            if settings.serve:
                from tracker.web.server import Server  # slow to import

                self.server = stack.enter_context(closing(Server(settings.serve, settings.token)))
            self._crew = None
            if settings.cluster:
                from tracker.cluster.connection import connect

                stack.enter_context(connect(settings.cluster.address))
                from tracker.cluster.crew import Crew

                self._crew = Crew(settings, self.models)
            self.provider = (self._crew or self.models).provider
            self.folder = stack.enter_context(claim_folder(output, overwrite, resume or self.live))
            check_resumable(self.folder.store, settings, self.live)
            self._held = stack.pop_all()

    def run(self, progress: Progress = lambda *_: None) -> Summary:
        try:
            with self._held:
                return self._run(progress)
        except (OSError, sqlite3.OperationalError) as error:
            cause = error.strerror if isinstance(error, OSError) else None
            raise OSError(
                f"{self.folder.path}: cannot be written: {cause or error}. The store holds all "
                "up to its last commit; free some space if the disk is full, and resume"
            ) from None

    def _run(self, progress: Progress) -> Summary:
        settings = self.settings
        origin = datetime.now(UTC) if self.live else self.plan.timeline.origin
        record = Record(self.folder, settings, self.models.facts, origin, self.live)
        clock = (
            LiveClock(record.origin, record.store.seconds) if self.live and record.origin else None
        )
        orders = [self._order(camera, record, clock) for camera in range(len(settings.cameras))]
        watchers: dict[int, list[Watcher]] = {o.camera: [] for o in orders if not o.archive}
        video = None
        if settings.video:
            video = self._held.enter_context(closing(RunVideo(self.folder, settings.names, orders)))
            for camera, copy in video.copies.items():
                watchers[camera].append(copy)
        with (
            closing(Site(settings, self.models.facts, record, clock)) as site,
            ExitStack() as stack,
        ):
            if self.server:
                from tracker.web.app import running_app

                stack.enter_context(self.server.serving(running_app(site, watchers, self.models)))
            self._track(site, orders, self._feeds(orders, record, clock, watchers), clock, progress)
        complete = not self.stop.is_set()
        self.stop.clear()
        if video:
            self._draw(video, [camera.last_frame for camera in record.figures], progress)
        return write_summary(
            self.folder,
            settings,
            record.figures,
            seconds=round(time.monotonic() - self._started, 3),
            provider=self.provider,
            complete=complete,
        )

    def _order(self, camera: int, record: Record, clock: LiveClock | None) -> Order:
        standing, figures = record.standings[camera], record.figures[camera]
        archive = self.plan.timeline.archives.get(camera)
        if archive and clock:  # among live cameras, a recording plays anew from each start
            archive = archive.delayed(clock.started, standing.frames)
            standing = replace(standing, clip=None)
        if archive:
            figures.report = archive.report
        return Order(camera, standing, figures.report, archive, self.plan.files[camera])

    def _feeds(
        self,
        orders: list[Order],
        record: Record,
        clock: LiveClock | None,
        watchers: dict[int, list[Watcher]],
    ) -> Sequence[Feed]:
        if self._crew:
            return self._crew.feeds(orders, clock, record.figures, watchers)
        now = clock or time.monotonic
        return [
            make_feed(order, self.settings, self.models, now, watchers.get(order.camera, []))
            for order in orders
        ]

    def _track(
        self,
        site: Site,
        orders: list[Order],
        feeds: Sequence[Feed],
        clock: LiveClock | None,
        progress: Progress,
    ) -> None:
        until = (clock.started if clock else 0) + (self.settings.duration or math.inf)
        archives = self.plan.timeline.archives.values()
        total = math.inf if clock else sum(each.expected_frames(until) for each in archives)
        done = 0 if clock else sum(order.standing.frames for order in orders)
        merge = Merge(feeds, until, clock or time.monotonic, self.stop, self.models.on_gpu)
        with closing(merge) as updates:
            for update in updates:
                if update:
                    site.take(update)
                    self._log_change(update)
                    done += len(update.frames)
                    progress("tracking", done, total if total < math.inf else None)
                if clock:
                    site.tick()

    def _log_change(self, update: CameraUpdate) -> None:
        name = self.settings.cameras[update.camera].name
        if update.change and update.change.failure:
            log.warning("%s is down: %s", name, update.change.failure)
        elif update.change:
            log.info("%s is up", name)

    def _draw(self, video: RunVideo, last_frames: list[int], progress: Progress) -> None:
        with closing(video.draw(last_frames)) as drawing:
            for done in drawing:
                progress("drawing", done, None if self.live else sum(last_frames))
                if self.stop.is_set():
                    break

"""Track people and vehicles across cameras, and give each one a global ID."""

import logging
import signal
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID

from tracker.errors import InputError, Parser, run_command
from tracker.inference.metadata import LABELS
from tracker.job import Job, collect_garbage_rarely
from tracker.outputs.summary import closing_words
from tracker.settings.file import load_settings


def parser() -> Parser:
    flags = Parser("python -m tracker.run", __doc__)
    add = flags.add_argument
    add("--sources", nargs="+", required=True, help="cams.yaml, or videos, folders, URLs, devices")
    add("--output", type=Path, metavar="DIR", help="default: a new folder under runs/")
    earlier = flags.add_mutually_exclusive_group().add_argument
    earlier("--overwrite", action="store_true", help="replace an earlier run in that folder")
    earlier("--resume", action="store_true", help="carry on an interrupted replay in that folder")
    add("--detector", metavar="M", help="an ONNX file; default: the built-in oim")
    add("--person-model", metavar="M", help="an ONNX file, or none; default: the built-in person")
    add("--vehicle-model", metavar="M", help="an ONNX file, or none; default: the built-in vehicle")
    add("--classes", nargs="+", choices=LABELS, help="default: both")
    add("--device", choices=("auto", "cpu", "cuda", "tensorrt"), help="default: auto")
    add("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="any setting")
    add("--video", action="store_true", default=None, help="also write an annotated mosaic")
    add("--duration", metavar="SECONDS", help="stop after this much capture time")
    add("--serve", metavar="[HOST:]PORT", help="serve the dashboard, its API and metrics")
    add("--cluster", metavar="ADDRESS", help="run the cameras on Ray: HOST:PORT, auto or local")
    return flags


def main() -> None:
    given = parser().parse_args()
    flags = {
        "models.detector": given.detector,
        "models.person": given.person_model,
        "models.vehicle": given.vehicle_model,
        "cluster.address": given.cluster,
        **{key: getattr(given, key) for key in ("classes", "device", "video", "duration", "serve")},
    }
    if given.resume and not given.output:
        raise InputError("--resume: needs --output, the folder of the run to carry on")
    settings, origin = load_settings(given.sources, given.set, flags)
    job = Job(settings, origin, given.output, given.overwrite, given.resume)
    collect_garbage_rarely()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: job.stop.set())
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    logging.getLogger("tracker").setLevel(logging.INFO)
    logging.getLogger("tracker").addHandler(_ConsoleHandler(console))
    for line in _opening_words(job):
        console.print(line)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    ) as bar:
        tasks: dict[str, TaskID] = {}

        def show(stage: str, done: float, total: float | None) -> None:
            if stage not in tasks:
                tasks[stage] = bar.add_task(stage, total=total)
            bar.update(tasks[stage], completed=done)

        summary = job.run(show)
    for name, camera in summary["cameras"].items():
        for note in camera["notes"]:
            console.print(f"{name}: {note}")
    print(closing_words(summary, job.folder.path))
    if not (summary["complete"] or job.live):
        raise SystemExit("Interrupted: the outputs cover the frames so far; --resume carries on")
    if (
        summary["complete"]
        and job.live
        and not any(c["looks"] for c in summary["cameras"].values())
    ):
        raise SystemExit("No camera delivered a frame")


class _ConsoleHandler(logging.Handler):
    """Prints above the progress bar."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        self._console.print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {record.getMessage()}")


def _opening_words(job: Job) -> Iterator[str]:
    if job.provider:
        yield f"Running on {job.provider}"
    for label in job.settings.classes:
        if label not in job.models.embedders:
            yield f"No {label} model: that class is tracked by motion and geometry alone"
    for camera, start in job.plan.timeline.starts.items():
        yield f"{job.settings.names[camera]} starts at {start}"
    if job.server:
        yield f"Serving on {job.server.url}"


if __name__ == "__main__":
    run_command(main)

"""Track people and vehicles across cameras, and give each one a global ID."""

import signal
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID

from tracker.errors import Parser, run_command
from tracker.inference.metadata import LABELS
from tracker.job import Job
from tracker.outputs.record import Summary
from tracker.settings_file import load_settings


def parser() -> Parser:
    flags = Parser("python -m tracker.run", __doc__)
    add = flags.add_argument
    add("--sources", nargs="+", required=True, help="cams.yaml, or videos, folders, URLs, devices")
    add("--output", type=Path, metavar="DIR", help="default: a new folder under runs/")
    add("--overwrite", action="store_true", help="replace an earlier run in that folder")
    add("--detector", metavar="ONNX", help="finds people and vehicles")
    add("--person-model", metavar="ONNX", help="describes people")
    add("--vehicle-model", metavar="ONNX", help="describes vehicles")
    add("--classes", nargs="+", choices=LABELS, help="default: both")
    add("--device", choices=("auto", "cpu", "cuda"), help="default: auto")
    add("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="any setting")
    add("--video", action="store_true", default=None, help="also write an annotated mosaic")
    add("--duration", metavar="SECONDS", help="stop at this capture time")
    return flags


def main() -> None:
    given = parser().parse_args()
    flags = {
        "models.detector": given.detector,
        "models.person": given.person_model,
        "models.vehicle": given.vehicle_model,
        **{key: getattr(given, key) for key in ("classes", "device", "video", "duration")},
    }
    job = Job(*load_settings(given.sources, given.set, flags), given.output, given.overwrite)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: job.stop.set())
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(f"Running on {job.models.provider}")
    for label in job.settings.classes:
        if label not in job.models.embedders:
            console.print(f"No {label} model: that class is tracked by motion and geometry alone")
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
    print(closing_summary(summary, job.folder.path))
    if not (summary["complete"] or job.live):
        raise SystemExit("Interrupted: the outputs cover the frames up to that point")


def closing_summary(summary: Summary, folder: Path) -> str:
    frames, seconds = summary["frames"], summary["seconds"]
    counts = ", ".join(f"{count} {label}" for label, count in summary["identities"].items())
    return (
        f"{frames} frames in {seconds:.1f} s ({frames / seconds:.0f} a second)\n"
        f"Identities: {counts}\n"
        f"Written to {folder}"
    )


if __name__ == "__main__":
    run_command(main)

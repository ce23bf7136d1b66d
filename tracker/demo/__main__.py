"""Render a small three-camera site, track it, and score the result against its exact truth."""

import json
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from tracker.demo.footage import truth_folder, write_site
from tracker.demo.script import SECONDS, VIEWS
from tracker.errors import InputError, Parser, run_command
from tracker.evaluation.runs import evaluate
from tracker.job import Job
from tracker.outputs.folder import STAGES
from tracker.outputs.summary import closing_words
from tracker.settings.file import load_settings

FIGURES = ("IDF1", "HOTA", "MOTA")


def main(argv: list[str] | None = None) -> None:
    flags = Parser("python -m tracker.demo", __doc__)
    add = flags.add_argument
    add("--output", type=Path, default=Path("runs/demo"), metavar="DIR", help="default: runs/demo")
    add("--seconds", type=float, default=SECONDS, help=f"of footage (default and most: {SECONDS})")
    add("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="any setting")
    add("--json", action="store_true", help="print the scores as JSON, by class")
    given = flags.parse_args(argv)
    if not 3 <= given.seconds <= SECONDS:
        raise InputError(f"--seconds: must be from 3 to {SECONDS}, not {given.seconds:g}")
    site, run = given.output / "site", given.output / "run"
    if any(site.glob("*")) and not truth_folder(site, "vehicle").is_dir():
        raise InputError(f"{site}: holds other files; choose another --output")

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(f"Rendering {given.seconds:g} s from {len(VIEWS)} cameras into {site}")
    cameras = write_site(site, given.seconds)
    job = Job(*load_settings([str(cameras)], ["video=true", *given.set]), run, True)
    console.print(f"Tracking on {job.models.provider}")
    console.print(closing_words(job.run(), run))
    scores = {
        label: evaluate(run, truth_folder(site, label), label) for label in job.settings.classes
    }
    if given.json:
        print(json.dumps(scores))
        return
    columns = [Column(name, justify="right") for name in FIGURES]
    table = Table("across cameras", "result", *columns, box=box.SIMPLE_HEAD)
    for label, stages in scores.items():
        for stage in STAGES:
            table.add_row(label, stage, *(f"{stages[stage][name]:.1f}" for name in FIGURES))
    Console().print(table)
    print("The site is rendered: these scores check the installation, and are not accuracy.")
    if job.settings.video:
        print(f"Annotated video: {job.folder.video}")


if __name__ == "__main__":
    run_command(main)

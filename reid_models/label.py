"""Label people and vehicles in images and videos with a teacher model, to train a detector on.

Run the same command again to carry on where it stopped.
"""

import argparse
import logging
import math
from itertools import islice
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from reid_models.scenes.labelling import label_in_turn, plan_sets
from reid_models.train_extra import train_extra
from tracker.errors import InputError, Parser, run_command
from tracker.inference.metadata import LABELS, Label

DEFAULT_TEACHER = "facebook/detr-resnet-50"


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = Parser("python -m reid_models.label", __doc__)
    add = parser.add_argument
    add("sources", nargs="+", type=Path, help="folders, videos or images; each becomes one set")
    add("--output", type=Path, required=True, metavar="DIR", help="gets a folder for each set")
    add("--fps", type=float, default=3.0, help="frames to label per second of video (default: 3)")
    add("--limit", type=int, metavar="N", help="stop after N more images")
    add("--rename", action="append", default=[], metavar="NAME=CLASS", help="e.g. tractor=vehicle")
    add("--teacher", default=DEFAULT_TEACHER, help="a DETR's hub name or folder (%(default)s)")
    add("--pixels", type=int, help="the area that the teacher sees an image at (default: 440000)")
    add("--bfloat16", action="store_true", help="faster on hardware that has it, slower elsewhere")
    add("--device", choices=["auto", "cpu", "cuda"], default="auto")
    arguments = parser.parse_args(argv)
    for name in ("fps", "limit", "pixels"):
        if (value := getattr(arguments, name)) is not None and not 0 < value < math.inf:
            raise InputError(f"--{name}: must be above zero, not {value}")
    return arguments


def parse_renames(pairs: list[str]) -> dict[str, Label]:
    renames = {}
    for pair in pairs:
        name, _, label = pair.lower().rpartition("=")
        if not name or label not in LABELS:
            raise InputError(f"--rename {pair}: expected NAME=person or NAME=vehicle")
        renames[name] = label
    return renames


def main(argv: list[str] | None = None) -> None:
    arguments = parse_arguments(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("reid_models").setLevel(logging.INFO)
    renames = parse_renames(arguments.rename)
    sets = plan_sets(arguments.sources, arguments.output, arguments.fps, renames)
    with train_extra():
        from reid_models.teacher import Detr, Teacher
        from reid_models.training.processes import choose_device

    device = choose_device(arguments.device)
    teacher = Teacher(Detr(arguments.teacher), arguments.pixels, device, arguments.bfloat16)

    labelled = 0
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("files", total=sum(len(each.files) for each in sets))
        for _ in islice(label_in_turn(sets, teacher), arguments.limit):
            labelled += 1
            bar.update(task, completed=sum(each.files_done for each in sets))
    print(f"labelled {labelled} more images in {arguments.output}")
    if unreadable := [path for each in sets for path in each.unreadable]:
        raise InputError(f"{unreadable[0]}: cannot be read ({len(unreadable)} such files in all)")


if __name__ == "__main__":
    run_command(main)

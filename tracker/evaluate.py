"""Score a run against ground truth: IDF1, HOTA and MOTA, across cameras and in each."""

import json
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from tracker.errors import InputError, Parser, run_command
from tracker.evaluation.canvas import FORMATS
from tracker.evaluation.comparison import compare
from tracker.evaluation.new_file import check_new, write_new
from tracker.evaluation.protocols import PROTOCOLS
from tracker.evaluation.runs import report
from tracker.evaluation.timeline import stories
from tracker.evaluation.timeline_picture import draw_timeline
from tracker.inference.metadata import LABELS
from tracker.outputs.folder import STAGES


def main() -> None:
    flags = Parser("python -m tracker.evaluate", __doc__)
    add = flags.add_argument
    add("--run", type=Path, nargs="+", required=True, metavar="DIR", help="outputs of tracker.run")
    add(
        "--truth",
        type=Path,
        required=True,
        metavar="PATH",
        help="a folder with a <camera>.txt for each, MOTChallenge's folders, or AI City's truth",
    )
    add("--class", dest="label", choices=LABELS, default="person", help="default: person")
    add("--protocol", choices=PROTOCOLS, help="default: the one that the truth's layout implies")
    add("--roi", type=Path, metavar="FOLDER", help="AI City's <camera>/roi.jpg, if kept elsewhere")
    add("--timeline", type=Path, metavar="FILE", help="draw the errors in a .png or .svg")
    add("--stage", choices=STAGES, default="final", help="the IDs to draw; default: final")
    add("--overwrite", action="store_true", help="replace an existing timeline")
    add("--json", action="store_true", help="print JSON in place of a table")
    given = flags.parse_args()
    if given.timeline:
        if given.timeline.suffix.lower() not in FORMATS:
            raise InputError(f"{given.timeline}: the name should end in {' or '.join(FORMATS)}")
        check_new(given.timeline, given.overwrite)
    protocol = PROTOCOLS.get(given.protocol)
    comparison = compare(given.run, given.truth, given.label, protocol, given.roi)
    if given.stage not in comparison.stages:
        raise InputError(f"{given.run[0]}: has no {STAGES[given.stage]}/{given.label} to draw")
    scores = report(comparison)
    if given.timeline:
        told = stories(comparison.stages[given.stage], comparison.protocol.shared_ids)
        title = (
            f"{given.stage} IDs, protocol {scores['protocol']}, IDF1 {scores[given.stage]['IDF1']}"
        )
        picture = FORMATS[given.timeline.suffix.lower()](draw_timeline(told, title))
        write_new(given.timeline, picture, given.overwrite)
    if given.json:
        print(json.dumps(scores))
    else:
        show(scores)


def show(scores: dict[str, Any]) -> None:
    figures = [Column(name.replace("_", " "), justify="right") for name in scores["final"]]
    table = Table("camera", "result", *figures, box=box.SIMPLE_HEAD, collapse_padding=True)
    for name, stages in [("(all)", scores), *scores["cameras"].items()]:
        for stage in filter(stages.__contains__, STAGES):
            table.add_row(name, stage, *map(str, stages[stage].values()))
    print(f"Protocol {scores['protocol']}: {PROTOCOLS[scores['protocol']].rules}.")
    # Wider than any table: a narrow terminal may wrap a line, but no figure is cut short.
    Console(markup=False, highlight=False, emoji=False, width=1000).print(table)
    if scores["unscored"]:
        print(f"Not scored, for want of truth: {', '.join(scores['unscored'])}.")
    for note in scores["notes"]:
        print(note)


if __name__ == "__main__":
    run_command(main)

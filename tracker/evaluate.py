"""Score a run against ground truth: IDF1, HOTA and MOTA, across cameras and in each."""

import json
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from tracker.errors import Parser, run_command
from tracker.evaluation.runs import evaluate
from tracker.inference.metadata import LABELS
from tracker.outputs.folder import STAGES


def main() -> None:
    flags = Parser("python -m tracker.evaluate", __doc__)
    add = flags.add_argument
    add("--run", type=Path, required=True, metavar="DIR", help="the output of tracker.run")
    add("--truth", type=Path, required=True, metavar="FOLDER", help="one <camera>.txt for each")
    add("--class", dest="label", choices=LABELS, default="person", help="default: person")
    add("--json", action="store_true", help="print JSON in place of a table")
    given = flags.parse_args()
    scores = evaluate(given.run, given.truth, given.label)
    if given.json:
        print(json.dumps(scores))
        return
    figures = [Column(name.replace("_", " "), justify="right") for name in scores["final"]]
    table = Table("camera", "result", *figures, box=box.SIMPLE_HEAD)
    for name, stages in [("(all)", scores), *scores["cameras"].items()]:
        for stage in STAGES:
            table.add_row(name, stage, *map(str, stages[stage].values()))
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    if scores["unscored"]:
        console.print(f"Not scored, for want of truth: {', '.join(scores['unscored'])}")


if __name__ == "__main__":
    run_command(main)

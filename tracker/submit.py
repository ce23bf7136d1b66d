"""Write a run's boxes and global IDs in the AI City Challenge's submission format."""

from pathlib import Path

from tracker.errors import InputError, Parser, run_command
from tracker.evaluation.ai_city import by_number, submission
from tracker.evaluation.new_file import check_new, write_new
from tracker.evaluation.results import read_results
from tracker.inference.metadata import LABELS
from tracker.outputs.folder import STAGES


def main() -> None:
    flags = Parser("python -m tracker.submit", __doc__)
    add = flags.add_argument
    add("--run", type=Path, nargs="+", required=True, metavar="DIR", help="one for each scenario")
    add("--output", type=Path, required=True, metavar="FILE", help="such as track1.txt")
    add("--class", dest="label", choices=LABELS, default="vehicle", help="default: vehicle")
    add("--stage", choices=STAGES, default="final", help="the IDs to write; default: final")
    add("--overwrite", action="store_true", help="replace an existing file")
    given = flags.parse_args()
    check_new(given.output, given.overwrite)
    cameras = read_results(given.run, given.stage, given.label)
    if not (boxes := sum(map(len, cameras.values()))):
        raise InputError(f"{given.run[0]}: no boxes of the class {given.label}; see --class")
    write_new(given.output, submission(cameras).encode(), given.overwrite)
    numbers = ", ".join(f"{name} as {number}" for number, name in by_number(cameras).items())
    print(f"{given.output}: {boxes} {given.label} boxes; cameras {numbers}")


if __name__ == "__main__":
    run_command(main)

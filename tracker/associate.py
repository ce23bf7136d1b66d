"""Associate an earlier run's tracklets again, with other settings, links or calibration."""

from pathlib import Path

from tracker.errors import Parser, run_command
from tracker.outputs.summary import closing_words
from tracker.rerun import associate_again


def main() -> None:
    flags = Parser("python -m tracker.associate", __doc__)
    add = flags.add_argument
    add("--run", type=Path, required=True, metavar="DIR", help="the earlier run; it is only read")
    add("--output", type=Path, metavar="DIR", help="default: a new folder under runs/")
    add("--overwrite", action="store_true", help="replace an earlier run in that folder")
    add("--sources", type=Path, metavar="YAML", help="take links, calibration and so on from here")
    add("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="or from here")
    given = flags.parse_args()
    folder, summary = associate_again(
        given.run, given.output, given.overwrite, given.sources, given.set
    )
    print(closing_words(summary, folder))


if __name__ == "__main__":
    run_command(main)

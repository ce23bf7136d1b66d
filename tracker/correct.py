"""Merge two identities, or split tracklets off one, whether or not the run is going on."""

from tracker.errors import Parser, run_command
from tracker.flags import add_run
from tracker.store.correcting import merge_identities, split_off


def main() -> None:
    flags = Parser("python -m tracker.correct", __doc__)
    add_run(flags)
    change = flags.add_mutually_exclusive_group(required=True).add_argument
    change("--merge", type=int, nargs=2, metavar=("ID", "INTO"), help="ID is retired")
    change("--split", type=int, nargs="+", metavar="TRACKLET", help="as tracker.report lists them")
    given = flags.parse_args()
    if given.merge:
        print(f"Identity {given.merge[0]} is now {merge_identities(given.run, *given.merge)}")
    else:
        print(f"Split off as identity {split_off(given.run, given.split)}")


if __name__ == "__main__":
    run_command(main)

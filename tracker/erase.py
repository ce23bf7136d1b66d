"""Erase one identity from a run's store for good, whether or not the run is going on."""

from tracker.errors import Parser, run_command
from tracker.flags import add_run
from tracker.store.erasure import erase_identity


def main() -> None:
    flags = Parser("python -m tracker.erase", __doc__)
    add_run(flags)
    flags.add_argument("--id", type=int, required=True, dest="number", help="a global ID")
    given = flags.parse_args()
    folder = given.run
    identity, tracklets = erase_identity(folder, given.number)
    print(f"Erased identity {identity} from {folder.store}: {tracklets} tracklets")
    print("It may remain in these, which were left as they are:")
    for place in [*folder.exports(), "what was sent over MQTT or HTTP, recordings, and backups"]:
        print(f"  {place}")


if __name__ == "__main__":
    run_command(main)

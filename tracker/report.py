"""Show where one identity went, and write a report of it to hand over."""

import json
from contextlib import closing
from pathlib import Path

from tracker.errors import InputError, Parser, run_command
from tracker.flags import add_run
from tracker.review.answers import clock
from tracker.review.handover import DEFAULT_CLIPS, when, write_report
from tracker.review.journey import Journey, journey_of
from tracker.review.terminal import print_table
from tracker.store.reader import StoreReader


def main() -> None:
    flags = Parser("python -m tracker.report", __doc__)
    add_run(flags)
    add = flags.add_argument
    add("--id", type=int, required=True, dest="number", help="a global ID")
    add("--output", type=Path, metavar="DIR", help="a new folder for a page, a CSV file and clips")
    add("--clips", type=int, default=DEFAULT_CLIPS, metavar="N", help="at most (%(default)s)")
    add("--json", action="store_true", help="print the journey as JSON")
    given = flags.parse_args()
    if given.clips < 0:
        raise InputError("--clips: should be 0 or more")
    with closing(StoreReader(given.run.store)) as store:
        journey = journey_of(store, given.number)
        notes = write_report(given.output, store, journey, given.clips) if given.output else []
    if given.json:
        print(json.dumps(journey.model_dump(), indent=2))
        return
    _print_journey(journey)
    if given.output:
        print(*notes, f"Written to {given.output / 'report.html'}", sep="\n")


def _print_journey(journey: Journey) -> None:
    rows = [
        (
            visit.camera,
            when(visit.start_seconds, visit.start_time),
            f"{visit.end_seconds - visit.start_seconds:.1f}",
            visit.source and f"{Path(visit.source.path).name} {clock(visit.source.seconds)}",
            visit.hand_off and "; ".join(visit.hand_off.in_words),
            " ".join(str(tracklet.id) for tracklet in visit.tracklets),
        )
        for visit in journey.visits
    ]
    columns = ("camera", "from", "seconds", "source", "evidence", "tracklets")
    print_table(f"{journey.label} {journey.global_id}", columns, rows)


if __name__ == "__main__":
    run_command(main)

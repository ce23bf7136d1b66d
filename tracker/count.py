"""Count a run's visitors, dwell times, flows between cameras, zones and lines."""

import json
import sys
from contextlib import closing

from tracker.counting.rows import TABLES
from tracker.counting.tables import count
from tracker.errors import Parser, run_command
from tracker.flags import add_run, add_selection, selection_of
from tracker.review.answers import columns_of, to_csv
from tracker.review.selection import Selection
from tracker.review.terminal import print_table
from tracker.store.catalog import Catalog
from tracker.store.reader import StoreReader


def main() -> None:
    flags = Parser("python -m tracker.count", __doc__)
    add_run(flags)
    add_selection(flags)
    flags.add_argument("--interval", metavar="DURATION", help="also count for each 15m, 1h or 1d")
    form = flags.add_mutually_exclusive_group().add_argument
    form("--csv", choices=TABLES, metavar="TABLE", help=f"print one as CSV: {', '.join(TABLES)}")
    form("--json", action="store_true", help="print all as JSON")
    given = flags.parse_args()
    with closing(StoreReader(given.run.store, steady=True)) as store:
        selection = Selection.read(store, **selection_of(given))
        counts = count(store, Catalog(), selection, given.interval)
    if given.json:
        print(json.dumps(counts.model_dump(), indent=2))
    elif given.csv:
        sys.stdout.buffer.write(to_csv(TABLES[given.csv], getattr(counts, given.csv)))
    else:
        for name, kind in TABLES.items():
            if (rows := getattr(counts, name)) and (given.interval or "intervals" not in name):
                columns = [column.replace("_", " ") for column in columns_of(kind)]
                print_table(name.replace("_", " "), columns, (dict(row).values() for row in rows))


if __name__ == "__main__":
    run_command(main)

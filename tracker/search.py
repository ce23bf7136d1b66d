"""Find the identities of a run that look like a photo: a crop, or a whole picture."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import get_args

from tracker.errors import InputError, Parser, run_command
from tracker.flags import add_models, add_run, add_selection, models_of, selection_of
from tracker.retrieval.candidates import Framing
from tracker.retrieval.finder import DEFAULT_MATCHES, Candidate, Finder, best_of
from tracker.retrieval.models import SearchModels
from tracker.retrieval.photo import read_photo
from tracker.review.handover import when
from tracker.review.selection import Selection
from tracker.review.terminal import print_table
from tracker.store.catalog import Catalog
from tracker.store.reader import StoreReader


def main() -> None:
    flags = Parser("python -m tracker.search", __doc__)
    add_run(flags)
    add = flags.add_argument
    add("--image", type=Path, required=True, help="JPEG, PNG, WebP, HEIC or AVIF")
    add("--framing", choices=get_args(Framing), default="auto", help="one object, or a scene")
    add("--top", type=int, default=DEFAULT_MATCHES, metavar="N", help="default: %(default)s")
    add("--json", action="store_true", help="print one list, best first")
    add_selection(flags)
    add_models(flags)
    given = flags.parse_args()
    if given.top < 1:
        raise InputError("--top: should be 1 or more")
    with closing(StoreReader(given.run.store, steady=True)) as store:
        selection = Selection.read(store, **selection_of(given))
        finder = Finder(SearchModels(store.settings, models_of(given)), Catalog())
        found = finder.search(store, *read_photo(given.image), selection, given.framing, given.top)
    if given.json:
        print(json.dumps(best_of(found, given.top), indent=2))
    for candidate in [] if given.json else found:
        _print_matches(candidate)
    if not any(candidate.close for candidate in found):
        unsearched = found and not any(candidate.matches for candidate in found)
        verdict = "Nothing is close" + ": nobody is within the filters" * bool(unsearched)
        print(verdict, file=sys.stderr if given.json else sys.stdout)


def _print_matches(candidate: Candidate) -> None:
    rows = [
        (
            match.global_id,
            f"{match.score:.2f}",
            "close" if match.close else "",
            match.camera,
            when(match.start_seconds, match.start_time),
            ", ".join(match.identity.cameras),
        )
        for match in candidate.matches
    ]
    title = f"{candidate.label} at {', '.join(f'{each:.0f}' for each in candidate.box)}"
    print_table(title, ("ID", "score", "", "best match in", "at", "seen by"), rows)


if __name__ == "__main__":
    run_command(main)

"""Search among 1,000 Market-1501 identities: are the absent told apart from the present?

Its test set has only 750, so 250 training identities fill the store; they are never sought. Each
identity has up to two tracklets of up to four crops, from other cameras than its query's. For
"absent", the query's own identity is left out of the search. The bar for "close" was set on the
even-numbered identities, so the odd ones are the test.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.stored import Stored, add_tracklets, new_store
from tracker.inference.embedder import Embedder
from tracker.inference.session import open_model
from tracker.retrieval.finder import Finder
from tracker.retrieval.models import SearchModels
from tracker.retrieval.photo import read_photo
from tracker.review.selection import Selection
from tracker.store.catalog import Catalog
from tracker.store.reader import StoreReader
from tracker.weights import model_path

IDENTITIES = 1000
Crops = dict[int, dict[int, list[Path]]]
"""By identity, then camera."""


def read_crops(folder: Path) -> Crops:
    crops: Crops = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("*.jpg")):
        if (name := re.match(r"(\d+)_c(\d)", path.name)) and int(name[1]):
            crops[int(name[1])][int(name[2])].append(path)
    return crops


def tracklets(data: Path, embedder: Embedder, queries: dict[int, Path]) -> Iterator[Stored]:
    """Fills in `queries` on the way."""
    random, asked = np.random.default_rng(0), read_crops(data / "query")
    people = read_crops(data / "bounding_box_test") | read_crops(data / "bounding_box_train")
    for person, cameras in islice(people.items(), IDENTITIES):
        stored = list(cameras)
        if possible := [camera for camera in asked.get(person, ()) if set(stored) - {camera}]:
            chosen = int(random.choice(possible))
            queries[person] = asked[person][chosen][0]
            stored = [camera for camera in stored if camera != chosen]
        for camera in random.permutation(stored)[:2].tolist():
            vectors = embedder.embed([read_photo(path)[0] for path in cameras[camera][:4]])
            yield Stored(person, camera, person, person + 1, len(vectors), vectors.mean(axis=0))


def outcomes(
    store: StoreReader, models: dict[str, Path], queries: dict[int, Path]
) -> Iterator[tuple[bool, bool, bool]]:
    """Whether nothing is close when absent; and when present, whether first, and also close."""
    finder = Finder(SearchModels(store.settings, models), Catalog())
    for person, path in queries.items():
        vector = finder.embed("person", read_photo(path)[0])
        absent, present = (
            finder.like(store, "person", vector, Selection(), 10, without)
            for without in (person, 0)
        )
        first = present[0].global_id == person
        yield not any(match.close for match in absent), first, first and present[0].close


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="Market-1501's folder")
    parser.add_argument("--person-model", type=Path, default=Path("person"))
    parser.add_argument("--reranker", type=Path, help="also search with this SGGNN")
    given = parser.parse_args()
    embedder, queries = Embedder(open_model(model_path(given.person_model))), dict[int, Path]()
    with TemporaryDirectory() as folder:
        with new_store(Path(folder), 6, given.person_model) as db:
            add_tracklets(db, tracklets(given.data, embedder, queries))
        with closing(StoreReader(Path(folder, "tracks.db"), steady=True)) as store:
            for models in [{}, {"reranker": given.reranker}] if given.reranker else [{}]:
                table, odd = (
                    np.array(list(outcomes(store, models, queries))),
                    np.array(list(queries)) % 2 == 1,
                )
                for name, rows in (("odd", table[odd]), ("even", table[~odd])):
                    names = ("absent_nothing_close", "present_first", "present_first_and_close")
                    shares = dict(zip(names, (100 * rows.mean(axis=0)).round(1), strict=True))
                    facts = {"reranked": bool(models), "identities": name, "queries": len(rows)}
                    print(json.dumps(facts | shares), flush=True)


if __name__ == "__main__":
    main()

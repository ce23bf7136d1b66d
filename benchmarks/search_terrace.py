"""Search on terrace: ground-truth crops from one camera, in a run on the other camera alone."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.scenes import parse_flags, run, write_site
from tracker.boxes import Floats, Image, clip, crop, iou, sides, size_of
from tracker.evaluation.mot_text import FRAME, ID, corners, read_mot
from tracker.inference.embedder import normalised
from tracker.retrieval.finder import Finder
from tracker.retrieval.index import VectorIndex
from tracker.retrieval.models import SearchModels
from tracker.review.selection import Selection
from tracker.sources.opening import open_source
from tracker.store.catalog import Catalog
from tracker.store.reader import StoreReader
from tracker.tracking.crops import hidden_shares
from tracker.tracking.updates import SIGHTING

QUERY_EVERY_FRAMES = 25
CLEAR_HIDDEN_SHARE = 0.2
MATCH_IOU = 0.4


def truth_by_frame(path: Path) -> dict[int, tuple[np.ndarray, Floats]]:
    """Each frame's people and their boxes."""
    rows, frames = read_mot(path), {}
    for frame in np.unique(rows[:, FRAME]).astype(int).tolist():
        own = rows[rows[:, FRAME] == frame]
        frames[frame] = own[:, ID].astype(int), corners(own)
    return frames


def queries(scene: Path, camera: str) -> Iterator[tuple[int, bool, Image]]:
    """Every box of one frame a second: whose it is, whether it is clear to see, and its crop."""
    truth = truth_by_frame(scene / "truth" / f"{camera}.txt")
    with closing(open_source(scene / f"{camera}.mp4")) as source:
        for frame in source.frames():
            if frame.number % QUERY_EVERY_FRAMES or frame.number not in truth:
                continue
            image, (people, boxes) = frame.image(), truth[frame.number]
            assert image is not None
            inside = clip(boxes, size_of(image))
            clear = hidden_shares(boxes, boxes) < CLEAR_HIDDEN_SHARE
            clear &= (inside[:, 0] > 0) & (inside[:, 2] < frame.size[0] - 1)
            for person, is_clear, box in zip(people.tolist(), clear.tolist(), inside, strict=True):
                if sides(box).min() >= 2:
                    yield person, is_clear, crop(image, box)


def owners(store: StoreReader, truth_file: Path) -> dict[int, int]:
    """The person that each identity mostly shows; 0 for nobody."""
    truth, frames = truth_by_frame(truth_file), store.frames(truth_file.stem, -1, np.inf)
    numbers = dict(frames[["seconds", "number"]].tolist())
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    query = "SELECT global_id, records FROM boxes JOIN tracklets ON id = tracklet"
    for identity, records in store.db.execute(query):
        for sighting in np.frombuffer(records, SIGHTING):
            people, boxes = truth.get(numbers[sighting["seconds"]], ([], np.zeros((0, 4))))
            overlaps = iou(sighting["box"][None], boxes)[0]
            person = people[overlaps.argmax()] if overlaps.max(initial=0) >= MATCH_IOU else 0
            votes[identity][int(person)] += 1
    return {identity: counts.most_common(1)[0][0] for identity, counts in votes.items()}


def outcomes(
    scene: Path, folder: Path, camera: str, other: str, reranker: Path | None
) -> Iterator[tuple[bool, dict[str, bool]]]:
    """Whether each query is clear, and whether each way of ranking puts the right person first."""
    with closing(StoreReader(folder / "tracks.db", steady=True)) as store:
        person_of = owners(store, scene / "truth" / f"{camera}.txt")
        finder = Finder(SearchModels(store.settings, {}), Catalog())
        second = Finder(
            SearchModels(store.settings, {"reranker": reranker} if reranker else {}), Catalog()
        )
        index = VectorIndex(1)
        index.follow(store, Catalog().tracklets(store))
        named = index.owners["identity"] > 0
        vectors, identities = index.vectors[named], index.owners["identity"][named].tolist()
        mean = np.average(vectors, axis=0, weights=index.weights[named])
        for person, clear, image in queries(scene, other):
            vector = finder.embed("person", image)
            (best,) = finder.like(store, "person", vector, Selection(), 1)
            firsts = {
                "search": best.global_id,
                "plain_cosine": identities[(vectors @ vector).argmax()],
                "less_gallery_mean": identities[
                    (normalised(vectors - mean) @ (vector - mean)).argmax()
                ],
            }
            if reranker:
                (first,) = second.like(store, "person", vector, Selection(), 1)
                firsts["reranked"] = first.global_id
            rights = {way: person_of[identity] == person for way, identity in firsts.items()}
            yield clear, rights | {"search_and_close": rights["search"] and best.close}


def main() -> None:
    given, flags = parse_flags(
        __doc__,
        reranker={"type": Path, "help": "also search with this SGGNN"},
        keep={"type": Path, "help": "a folder for the two runs, or with those of an earlier time"},
    )
    scene = given.scenes / "terrace"
    with TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        for camera in ("c0", "c1"):
            if not (folder / camera).exists():
                cameras = [{"name": camera, "source": scene / f"{camera}.mp4"}]
                site = write_site(Path(scratch, "cams.json"), cameras)
                run("run", folder / camera, "--sources", site, "--classes", "person", *flags)
        pairs = (("c0", "c1"), ("c1", "c0"))
        found = [
            each for a, b in pairs for each in outcomes(scene, folder / a, a, b, given.reranker)
        ]
    for name, least in (("all", False), ("clear", True)):
        rows = [rights for clear, rights in found if clear >= least]
        shares = {way: round(100 * sum(row[way] for row in rows) / len(rows), 1) for way in rows[0]}
        print(json.dumps({"crops": name, "queries": len(rows), **shares}))


if __name__ == "__main__":
    main()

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
from tracker.evaluation.mot_text import BOX, FRAME, read_mot
from tracker.retrieval.finder import Finder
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
        corner, size = np.hsplit(own[:, BOX], 2)
        frames[frame] = own[:, 1].astype(int), np.hstack([corner, corner + size])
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


def owners(store: StoreReader, truth_file: Path) -> tuple[dict[int, int], dict[int, int]]:
    """The person that each identity, and each tracklet, mostly shows; 0 for nobody."""
    truth, frames = truth_by_frame(truth_file), store.frames(truth_file.stem, -1, np.inf)
    numbers = dict(frames[["seconds", "number"]].tolist())
    votes: list[dict[int, Counter[int]]] = [defaultdict(Counter), defaultdict(Counter)]
    query = "SELECT global_id, id, records FROM boxes JOIN tracklets ON id = tracklet"
    for *keys, records in store.db.execute(query):
        for sighting in np.frombuffer(records, SIGHTING):
            people, boxes = truth.get(numbers[sighting["seconds"]], ([], np.zeros((0, 4))))
            overlaps = iou(sighting["box"][None], boxes)[0]
            person = people[overlaps.argmax()] if overlaps.max(initial=0) >= MATCH_IOU else 0
            for counts, key in zip(votes, keys, strict=True):
                counts[key][int(person)] += 1
    by_identity, by_tracklet = ({k: v.most_common(1)[0][0] for k, v in c.items()} for c in votes)
    return by_identity, by_tracklet


def outcomes(
    scene: Path, folder: Path, camera: str, other: str, models: dict[str, Path]
) -> Iterator[tuple[bool, bool, bool, bool]]:
    """Whether each query is clear, its first identity and tracklet are right, and that is close."""
    with closing(StoreReader(folder / "tracks.db", steady=True)) as store:
        by_identity, by_tracklet = owners(store, scene / "truth" / f"{camera}.txt")
        finder = Finder(SearchModels(store.settings, models), Catalog())
        for person, clear, image in queries(scene, other):
            (found,) = finder.search(store, image, size_of(image), Selection("person"), "crop", 1)
            (best,) = found.matches
            rights = by_identity[best.global_id] == person, by_tracklet[best.tracklet] == person
            yield clear, *rights, best.close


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
        for models in [{}, {"reranker": given.reranker}] if given.reranker else [{}]:
            pairs = (("c0", "c1"), ("c1", "c0"))
            table = np.array(
                [o for a, b in pairs for o in outcomes(scene, folder / a, a, b, models)]
            )
            for name, rows in (("all", table), ("clear", table[table[:, 0]])):
                names = ("right_identity_first", "right_tracklet_first", "called_close")
                shares = dict(zip(names, (100 * rows[:, 1:].mean(0)).round(1), strict=True))
                facts = {"reranked": bool(models), "crops": name, "queries": len(rows)}
                print(json.dumps(facts | shares), flush=True)


if __name__ == "__main__":
    main()

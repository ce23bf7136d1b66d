"""Ways to compare crops, by vectors or pair by pair, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from rich.console import Console
from rich.progress import track

from reid_models.crops.crop import Crop, Indices, cameras_of
from tracker.boxes import Floats
from tracker.retrieval.reranking import Rerank

Compare = Callable[[Indices, Indices], Iterator[Floats]]
"""From query and gallery indices, each query's similarity to the whole gallery, in turn."""
Item = TypeVar("Item")

SHORTLIST = 100
# Only this many rows of the similarity matrix exist at once.
QUERY_BLOCK = 256
EMBEDDING_BATCH = 32


def by_cosine(vectors: Floats, rerank: Rerank | None = None, shortlist: int = SHORTLIST) -> Compare:
    """Compare unit vectors. `rerank` reorders each query's nearest; the rest keep their order."""

    def compare(queries: Indices, gallery: Indices) -> Iterator[Floats]:
        in_a_row = np.all(np.diff(gallery) == 1)  # Then a view saves copying MSMT17's gigabyte.
        shown = vectors[gallery[0] : gallery[-1] + 1] if in_a_row else vectors[gallery]
        for start in range(0, len(queries), QUERY_BLOCK):
            asked = vectors[queries[start : start + QUERY_BLOCK]]
            for vector, similarity in zip(asked, asked @ shown.T, strict=True):
                if rerank:
                    nearest = most_similar(similarity, shortlist)
                    order = np.argsort(-rerank(vector, shown[nearest]), kind="stable")
                    similarity[nearest[order]] = np.arange(len(order), 0, -1) + 1  # Above a cosine.
                yield similarity

    return compare


def by_pairs(crops: Sequence[Crop], score: Callable[[Indices], Floats]) -> Compare:
    """Compare with a model that scores (N, 2) pairs of crops, and has no vectors."""
    ordered = in_camera_order(crops)

    def compare(queries: Indices, gallery: Indices) -> Iterator[Floats]:
        for query in queries:
            pairs = ordered(np.full_like(gallery, query), gallery)
            starts = range(0, len(pairs), EMBEDDING_BATCH)
            yield np.concatenate([score(pairs[i : i + EMBEDDING_BATCH]) for i in starts])

    return compare


def in_camera_order(crops: Sequence[Crop]) -> Callable[[Indices, Indices], Indices]:
    """Makes (N, 2) pairs of crops with the lower-numbered camera first, as a pair model expects."""
    cameras = cameras_of(crops)

    def ordered(one: Indices, other: Indices) -> Indices:
        pairs = np.column_stack([one, other])
        return np.where((cameras[one] > cameras[other])[:, None], pairs[:, ::-1], pairs)

    return ordered


def most_similar(similarity: Floats, count: int) -> Indices:
    """The places of the `count` largest values, best first."""
    best = np.argpartition(-similarity, min(count, len(similarity)) - 1)[:count]
    return best[np.argsort(-similarity[best], kind="stable")]


def in_batches(items: Sequence[Item], work: Callable[[Sequence[Item]], np.ndarray]) -> np.ndarray:
    """The rows that `work` gives for all the items, a batch at a time."""
    rows = None
    for start in with_progress(range(0, len(items), EMBEDDING_BATCH), "reading crops"):
        batch = work(items[start : start + EMBEDDING_BATCH])
        if rows is None:
            rows = np.empty((len(items), *batch.shape[1:]), batch.dtype)
        rows[start : start + len(batch)] = batch
    assert rows is not None
    return rows


def with_progress(items: Sequence[Item], label: str) -> Iterator[Item]:
    console = Console(stderr=True)
    yield from track(items, label, console=console, transient=True, disable=not console.is_terminal)

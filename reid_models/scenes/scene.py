"""The records that every layout of scenes is read into."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reid_models.crops.crop import read_picture
from tracker.boxes import Floats, Image, sides
from tracker.inference.metadata import LABELS, Label

Integers = NDArray[np.integer]

UNLABELLED = -1
"""The identity of someone who is none of the labelled ones: they feed the queue."""
UNUSABLE = -2
"""The identity of an object that is only for detecting: too small or hidden to recognise."""
_FAR = 1e5  # pixels; beyond any frame


@dataclass(frozen=True, slots=True)
class Objects:
    """Boxes (N, 4) as corners in pixels, and for each an index into `LABELS` and an identity."""

    boxes: Floats
    labels: Integers
    identities: Integers
    doubtful: NDArray[np.bool_]
    """There may be an object here: a detector is neither taught to find it nor to miss it."""

    @classmethod
    def of(
        cls,
        boxes: ArrayLike = (),
        labels: ArrayLike = 0,
        identities: ArrayLike = UNLABELLED,
        doubtful: ArrayLike = False,
    ) -> Self:
        """One value serves for all boxes. Boxes without an area are left out."""
        corners = np.asarray(boxes, np.float32).reshape(-1, 4)
        kept = sides(corners).min(axis=1) > 0

        def column(values: ArrayLike, kind: type) -> np.ndarray:
            return np.broadcast_to(np.asarray(values, kind), kept.shape)[kept]

        return cls(
            corners[kept], column(labels, int), column(identities, int), column(doubtful, bool)
        )

    @classmethod
    def unknown_except(cls, labelled: Collection[Label | None]) -> Self:
        """Doubt over the whole frame, for each class that a data set does not label."""
        missing = [number for number, label in enumerate(LABELS) if label not in labelled]
        return cls.of([[-_FAR, -_FAR, _FAR, _FAR]] * len(missing), missing, UNUSABLE, True)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: np.ndarray) -> "Objects":
        return Objects(*(column[chosen] for column in self._columns()))

    def __add__(self, other: "Objects") -> "Objects":
        return Objects(*map(np.concatenate, zip(self._columns(), other._columns(), strict=True)))

    @property
    def sure(self) -> "Objects":
        return self[~self.doubtful]

    def cover(self, label: int) -> bool:
        """False if that class is unknown over the whole frame."""
        return not (self.boxes[self.labels == label, 2] >= _FAR).any()

    def moved(self, scale: ArrayLike, offset: ArrayLike = (0, 0)) -> "Objects":
        """Each corner becomes corner × scale + offset, in x and y. A negative scale mirrors."""
        corners = self.boxes.reshape(-1, 2, 2) * np.asarray(scale) + np.asarray(offset)
        return replace(self, boxes=np.sort(corners, axis=1).reshape(-1, 4).astype(np.float32))

    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.boxes, self.labels, self.identities, self.doubtful


@dataclass(frozen=True, slots=True)
class Scene:
    path: Path
    objects: Objects
    camera: str = ""
    encoded: bytes | None = field(default=None, repr=False)
    """The picture itself, when it is a frame of a video and has no file."""

    def read(self) -> Image:
        return read_picture(self.path, self.encoded)


@dataclass(frozen=True, slots=True)
class SceneSet:
    name: str
    scenes: Sequence[Scene]

    def numbered_from(self, first: int) -> tuple["SceneSet", int]:
        """The set with its identities numbered without gaps, and the next free number."""
        found = np.unique(np.concatenate([scene.objects.identities for scene in self.scenes]))
        found = found[found >= 0]
        scenes = []
        for scene in self.scenes:
            old = scene.objects.identities
            new = np.where(old < 0, old, first + np.searchsorted(found, old))
            scenes.append(replace(scene, objects=replace(scene.objects, identities=new)))
        return SceneSet(self.name, scenes), first + len(found)


@dataclass(frozen=True, slots=True)
class Query:
    """Someone to search for. Frames are indices into a test's `scenes`."""

    frame: int
    box: Floats
    gallery: Integers
    targets: Mapping[int, Floats]
    """Their box in each gallery frame that shows them."""
    label: int = 0


@dataclass(frozen=True, slots=True)
class SearchTest:
    scenes: Sequence[Scene]
    queries: Sequence[Query] = ()
    held_out: bool = True
    """False if the data has no test part, so that training would have seen these scenes."""


def appearances(scenes: Sequence[Scene]) -> dict[int, dict[int, Floats]]:
    """For each identity, its box in each frame that shows it."""
    found: dict[int, dict[int, Floats]] = {}
    for frame, scene in enumerate(scenes):
        sure = scene.objects.sure
        for identity, box in zip(sure.identities.tolist(), sure.boxes, strict=True):
            if identity >= 0:
                found.setdefault(identity, {}).setdefault(frame, box)
    return found


def query_among(
    frame: int, box: Floats, allowed: NDArray[np.bool_], seen: Mapping[int, Floats], label: int = 0
) -> Query:
    """A query whose gallery is the allowed frames, less its own."""
    gallery = np.flatnonzero(allowed).astype(np.int32)
    targets = {other: place for other, place in seen.items() if allowed[other] and other != frame}
    return Query(frame, box, gallery[gallery != frame], targets, label)

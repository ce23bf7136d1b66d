"""A labelled picture of one person or vehicle, and a data set of them."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.boxes import Image
from tracker.errors import InputError

UNKNOWN = -1
Indices = NDArray[np.integer]
Pixels = tuple[int, int]
"""Height and width."""

_PNG_WITH_ALPHA = (b"\x04", b"\x06")
_PNG_COLOUR_TYPE = slice(25, 26)


@dataclass(frozen=True, slots=True)
class Crop:
    path: Path
    identity: int
    camera: int = UNKNOWN
    viewpoint: int = UNKNOWN
    """An index into `viewpoints.VIEWPOINTS`."""
    colour: int = UNKNOWN
    kind: int = UNKNOWN
    """A vehicle's type or model."""
    encoded: bytes | None = field(default=None, repr=False)
    """The picture itself, when it was cut from a frame and has no file."""

    def read(self, alpha: bool = False) -> Image:
        """BGR; with `alpha`, a PNG cut-out keeps its fourth channel."""
        return read_picture(self.path, self.encoded, alpha)

    def resized(self, size: Pixels) -> Image:
        """Stretched just as the tracker's embedder does it."""
        return cv2.resize(self.read(), size[::-1])  # type: ignore[return-value]


@dataclass(frozen=True, slots=True)
class Split:
    """Which test crops are queries, and which the gallery. A crop may be both."""

    queries: Indices
    gallery: Indices


@dataclass(frozen=True, slots=True)
class CropSet:
    layout: str
    train: Sequence[Crop]
    test: Sequence[Crop]
    splits: Sequence[Split]
    """Scores are averaged over them."""
    held_out: bool = True
    """False if the folder has no test part, so that `test` is `train`."""

    @classmethod
    def of(
        cls, layout: str, train: Sequence[Crop], queries: Sequence[Crop], gallery: Sequence[Crop]
    ) -> "CropSet":
        test = [*queries, *gallery]
        return cls(layout, train, test, [Split(*np.split(np.arange(len(test)), [len(queries)]))])

    @classmethod
    def all_against_all(
        cls, layout: str, train: Sequence[Crop], test: Sequence[Crop] | None = None
    ) -> "CropSet":
        scored = train if test is None else test
        everything = np.arange(len(scored))
        return cls(layout, train, scored, [Split(everything, everything)], test is not None)


def read_picture(path: Path, encoded: bytes | None = None, alpha: bool = False) -> Image:
    try:
        content = encoded or path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    cut_out = content.startswith(b"\x89PNG") and content[_PNG_COLOUR_TYPE] in _PNG_WITH_ALPHA
    mode = cv2.IMREAD_UNCHANGED if alpha and cut_out else cv2.IMREAD_COLOR
    try:
        image = cv2.imdecode(np.frombuffer(content, np.uint8), mode)
    except cv2.error:  # An empty file, or one past OpenCV's limit on pixels.
        image = None
    if image is None:
        raise InputError(f"{path}: not a readable image; replace or remove it")
    return (image >> 8).astype(np.uint8) if image.dtype == np.uint16 else image  # type: ignore[return-value,operator]


def check_readable(crops: Sequence[Crop]) -> None:
    """Decode every crop, so that a bad one is named now rather than hours into a run."""
    with ThreadPoolExecutor() as pool:
        for _ in pool.map(lambda crop: crop.read().shape, crops):
            pass


def column(crops: Sequence[Crop], label: str) -> Indices:
    return np.array([getattr(crop, label) for crop in crops], np.int64)


def cameras_of(crops: Sequence[Crop]) -> Indices:
    """Each crop's camera. Where that is unknown, the crop counts as a camera of its own."""
    cameras = column(crops, "camera")
    return np.where(cameras == UNKNOWN, -1 - np.arange(len(crops)), cameras)


def by_identity(crops: Sequence[Crop]) -> dict[int, Indices]:
    members = defaultdict(list)
    for index, crop in enumerate(crops):
        members[crop.identity].append(index)
    return {identity: np.array(indices) for identity, indices in sorted(members.items())}

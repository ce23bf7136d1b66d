"""Draws the final result over every camera's pictures, side by side on one clock."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from itertools import takewhile
from pathlib import Path

import cv2
import numpy as np

from tracker.boxes import Image, rescale, size_of
from tracker.inference.metadata import LABELS
from tracker.outputs.drawing import draw_box, draw_caption
from tracker.outputs.h264 import H264File
from tracker.pictures import fitted
from tracker.sources.frame import Frame
from tracker.store.reader import StoreReader
from tracker.tracking.paths import ROW

MAX_SIZE = (1920, 1080)
_MIN_TILE_WIDTH = 540
_MAX_FPS = 30.0
_MAX_STILL_SECONDS = 1.0
_SAME_TIME_SECONDS = 6e-4  # a live camera's copy keeps its times to the millisecond


@dataclass(frozen=True, slots=True)
class Footage:
    """A camera's frames, read a second time, and the number of the last that the run covered."""

    name: str
    frames: Iterator[Frame]
    fps: float
    last_frame: float


class _Tile:
    def __init__(self, footage: Footage, store: StoreReader) -> None:
        self._name = footage.name
        self._frames = takewhile(lambda f: f.number <= footage.last_frame, footage.frames)
        self.upcoming = next(self._frames, None)
        self.shown = 0
        self._pages = store.final_rows(footage.name, self.next_seconds)
        self._rows = np.empty(0, ROW)

    @property
    def next_seconds(self) -> float:
        return self.upcoming.seconds if self.upcoming else math.inf

    def draw(self, canvas: Image, seconds: float) -> None:
        """Bring the tile's part of the canvas up to a time."""
        frame = None
        if self.upcoming is None:
            canvas[:] = 0
        while self.next_seconds <= seconds:
            frame, self.upcoming = self.upcoming, next(self._frames, None)
            self.shown += 1
        if frame and (image := frame.image()) is not None:
            self._paint(canvas, frame, image)
        draw_caption(canvas, self._name, 0, 0)

    def _paint(self, canvas: Image, frame: Frame, image: Image) -> None:
        width, height = fitted(size_of(image), size_of(canvas))
        canvas[:] = 0
        canvas[:height, :width] = cv2.resize(image, (width, height))
        since, until = frame.seconds - _SAME_TIME_SECONDS, frame.seconds + _SAME_TIME_SECONDS
        while not len(self._rows) or self._rows["seconds"][-1] < since:
            if (page := next(self._pages, None)) is None:
                break
            self._rows = page
        first, last = np.searchsorted(self._rows["seconds"], [since, until])
        for row in self._rows[first:last]:
            box = rescale(row["box"], frame.size, (width, height))
            kind = "vehicle " if LABELS[row["label"]] == "vehicle" else ""
            draw_box(canvas, box, int(row["identity"]), f"{kind}{row['identity']}")


def write_mosaic(
    path: Path, cameras: Sequence[Footage], store: StoreReader
) -> Generator[int, None, None]:
    """Yields the frames read so far. Stretches in which no camera has a frame are cut."""
    tiles = [_Tile(footage, store) for footage in cameras]
    sizes = [tile.upcoming.size for tile in tiles if tile.upcoming]
    if not sizes:
        return
    columns = math.ceil(math.sqrt(len(tiles)))
    rows = math.ceil(len(tiles) / columns)
    width, height = np.max(sizes, axis=0).tolist()
    room = min(max(width, _MIN_TILE_WIDTH), MAX_SIZE[0] // columns), MAX_SIZE[1] // rows
    width, height = (side + side % 2 for side in fitted((width, height), room))
    canvas = np.zeros((rows * height, columns * width, 3), np.uint8)
    fps = min(max(max(footage.fps for footage in cameras), 1), _MAX_FPS)
    seconds, count = -math.inf, 0
    with closing(H264File(path, size_of(canvas), fps)) as video:
        while (upcoming := min(tile.next_seconds for tile in tiles)) < math.inf:
            seconds = upcoming if upcoming - seconds > _MAX_STILL_SECONDS else seconds + 1 / fps
            for index, tile in enumerate(tiles):
                top, left = index // columns * height, index % columns * width
                tile.draw(canvas[top : top + height, left : left + width], seconds + 0.5 / fps)
            picture = canvas.copy()
            draw_caption(picture, str(timedelta(seconds=int(seconds))), 0, len(picture))
            video.write(picture, count / fps)
            count += 1
            yield sum(tile.shown for tile in tiles)

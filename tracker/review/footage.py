"""Finds a run's frames again in the recordings that they came from."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from tracker.boxes import Image, rescale, size_of
from tracker.outputs.drawing import draw_box
from tracker.outputs.h264 import H264File
from tracker.pictures import shrunk
from tracker.review.answers import Answer, Rounded
from tracker.review.seeking import frames_from
from tracker.sources.frame import ASSUMED_FPS, Frame
from tracker.store.numbers import MissingError
from tracker.store.reader import StoreReader

MAX_CLIP_SECONDS = 15.0
_LEAD_SECONDS = 1.0
_CLIP_SIZE = (1280, 1280)
_SAME_TIME_SECONDS = 2e-3
_PLAY_ON_SECONDS = 3.0  # to get further ahead, seeking is quicker


class Source(Answer):
    path: str
    seconds: Rounded
    """From that file's start."""
    frame: int
    """Of that file, from 1."""


def frame_at(store: StoreReader, camera: str, seconds: float) -> np.ndarray:
    """The `FRAME` record that was showing at a time, or none."""
    lasts = max(2.0, 1 / (store.setup(camera).fps or math.inf))
    return store.frames(camera, seconds - lasts, seconds + _SAME_TIME_SECONDS / 2)[-1:]


def source_of(store: StoreReader, camera: str, seconds: float) -> Source | None:
    for number, taken, _ in frame_at(store, camera, seconds).tolist():
        if clip := store.clip_of(camera, number):
            frame = number - clip.first_frame + clip.skipped_frames + 1
            return Source(path=clip.path, seconds=taken - clip.start_seconds, frame=frame)
    return None


class Player:
    """One camera's recordings. It keeps its place, so that playing forwards is cheap."""

    def __init__(self, camera: str) -> None:
        self._camera = camera
        self._path: Path | None = None
        self._frames: Iterator[Frame] = iter(())
        self._frame: Frame | None = None

    def picture(self, store: StoreReader, frame: np.void) -> Image:
        """Of a `FRAME` record. Raises `InputError` with the reason if it cannot be had."""
        clip = store.clip_of(self._camera, int(frame["number"]))
        if clip is None:
            raise MissingError(f"{self._camera} was not a recording, so its pictures are not kept")
        path, wanted = Path(clip.path), float(frame["seconds"]) - clip.start_seconds
        if not path.exists():
            raise MissingError(f"{clip.path}: the recording is not on this machine")
        ahead = wanted - self._frame.seconds if self._frame and path == self._path else math.inf
        if not -_SAME_TIME_SECONDS <= ahead <= _PLAY_ON_SECONDS:
            self._path, self._frame = path, None
            self._frames = frames_from(path, store.setup(self._camera), wanted)
            self._frame = next(self._frames, None)
        while self._frame and self._frame.seconds < wanted - _SAME_TIME_SECONDS:
            self._frame = next(self._frames, None)
        if self._frame is None or (image := self._frame.image()) is None:
            raise MissingError(f"{clip.path}: it has no picture at {wanted:.2f} s")
        return image


def write_clip(
    path: Path, store: StoreReader, identity: int, camera: str, start: float, end: float
) -> None:
    """H.264 with one identity's box, from just before `start` for at most `MAX_CLIP_SECONDS`."""
    since = start - _LEAD_SECONDS
    frames = store.frames(camera, since, min(end + _LEAD_SECONDS, since + MAX_CLIP_SECONDS))
    if not len(frames):
        raise MissingError(f"{camera} has no frames at {start:.1f} s")
    rows, player = store.rows_in(camera, frames), Player(camera)
    rows, times = rows[rows["identity"] == identity], frames["seconds"] - frames["seconds"][0]
    fps = (len(times) - 1) / times[-1] if times[-1] else ASSUMED_FPS
    size = size_of(shrunk(player.picture(store, frames[0]), _CLIP_SIZE))
    with closing(H264File(path, size, fps)) as video:
        for frame, seconds in zip(frames, times.tolist(), strict=True):
            try:
                image = shrunk(player.picture(store, frame), _CLIP_SIZE)
            except MissingError:  # it ends where the footage does
                break
            for box in rows["box"][rows["frame"] == frame["number"]]:
                shown = rescale(box, frame["size"], size_of(image))
                draw_box(image, shown, identity, str(identity))
            video.write(image, seconds)

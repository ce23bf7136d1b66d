"""A few frames a second from a video."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import cv2

from tracker.boxes import Image
from tracker.sources.frame import Frame
from tracker.sources.opening import open_source


def thinned(frames: Iterable[Frame], fps: float) -> Iterator[Frame]:
    """The first frame in each period of 1 / `fps` seconds."""
    last = -1
    for frame in frames:
        if (period := int(frame.seconds * fps + 1e-6)) > last:
            last = period
            yield frame


def sampled_frames(video: Path, fps: float) -> Iterator[Frame]:
    with closing(open_source(video)) as source:
        yield from thinned(source.frames(), fps)


def save_frame(image: Image, path: Path) -> None:
    """As a JPEG that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    cv2.imencode(".jpg", image)[1].tofile(partial)
    partial.replace(path)

"""Reads a recording from a moment on, with the same times that a run gave its frames."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import av

from tracker.settings.camera import Camera
from tracker.sources.clock import CaptureClock
from tracker.sources.container import Video
from tracker.sources.folder import FolderSource
from tracker.sources.frame import Frame, Report
from tracker.sources.listing import is_picture

_REORDER_SECONDS = 0.5  # frames may be shown before the keyframe that precedes them in the file


def frames_from(path: Path, camera: Camera, seconds: float) -> Generator[Frame, None, None]:
    """It may begin somewhat earlier. The frames are not numbered."""
    if path.is_dir():
        listed = [Path(each) for each in camera.source if is_picture(each)]
        folder = FolderSource(path, camera.fps, listed)
        skipped = int(seconds * folder.fps)
        folder.paths = folder.paths[skipped:]
        for frame in folder.frames():
            yield replace(frame, seconds=frame.seconds + skipped / folder.fps)
        return
    with closing(Video(path, 0)) as video, suppress(av.FFmpegError):
        indexed = "mp4" in video.format or "matroska" in video.format
        early = max(seconds - _REORDER_SECONDS, 0)
        yield from (_sought if indexed and not camera.fps else _scanned)(video, early, camera.fps)


def _sought(video: Video, seconds: float, _: float | None) -> Iterator[Frame]:
    first = video.stream.start_time or 0
    if seconds:
        video.container.seek(first + int(seconds / video.time_base), stream=video.stream)
    for picture in _decoded(video, video.container.demux(video.stream)):
        yield video.frame(picture, 0, ((picture.pts or 0) - first) * video.time_base)


def _scanned(video: Video, seconds: float, fps: float | None) -> Iterator[Frame]:
    """Where timestamps may jump or be missing, packets are counted off, but not decoded."""
    skimmed, shown = (CaptureClock(fps or video.fps, video.fps, Report(), bool(fps)) for _ in "12")
    in_order = video.format == "avi"
    packets, start, held = video.container.demux(video.stream), 0.0, list[av.Packet]()
    delays = []  # a keyframe is shown this long after it is decoded
    for packet in packets:
        if packet.is_keyframe:
            known = not in_order and packet.pts is not None and packet.dts is not None
            delays.append((packet.pts - packet.dts) * video.time_base if known else 0.0)  # type: ignore[operator]
        if delays:
            skimmed.tick(None if packet.dts is None else packet.dts * video.time_base)
        if packet.is_keyframe and skimmed.seconds <= seconds:
            start, held = skimmed.seconds + (0 if fps else delays[-1] - delays[0]), []
        held.append(packet)
        if skimmed.seconds > seconds:
            break
    for picture in _decoded(video, chain(held, packets)):
        stamp = picture.dts if in_order else picture.pts
        shown.tick(None if stamp is None else stamp * video.time_base)
        yield video.frame(picture, 0, start + shown.seconds)


def _decoded(video: Video, packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in packets:
        with suppress(av.InvalidDataError):
            yield from video.codec.decode(packet)

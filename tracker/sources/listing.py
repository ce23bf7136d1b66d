"""Turns a camera's `source` into the files that it stands for."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from tracker.errors import InputError
from tracker.sources.address import expand, is_device, is_url, resolve

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".pgm", ".ppm"}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"),
    *(".flv", ".wmv", ".asf", ".3gp", ".dav", ".h264", ".264", ".h265", ".265", ".hevc"),
}
MAX_FILES = 1_000_000


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """A sort key that puts 2.jpg before 10.jpg."""
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], str(path)


def is_picture(path: str | Path) -> bool:
    return not is_url(str(path)) and Path(path).suffix.lower() in IMAGE_SUFFIXES


def list_sources(entries: Sequence[str], folder: Path) -> tuple[str, ...]:
    """One URL, device or folder of frames, or else files in natural order.

    Entries may be patterns or folders of videos, and are relative to `folder`.
    """
    if not entries:
        raise InputError("missing")
    found = [address for entry in entries for address in _expand(entry, folder)]
    if len(found) == 1:
        return (found[0],)
    if len(found) > MAX_FILES:
        raise InputError(f"{len(found)} files are past the limit of {MAX_FILES}")
    if any(is_url(each) or is_device(each) or Path(each).is_dir() for each in found):
        raise InputError("a URL, a device or a folder of frames must be a camera's only source")
    if len({is_picture(each) for each in found}) > 1:
        raise InputError("it names both videos and pictures; narrow it, as in *.mp4")
    distinct = {Path(each).resolve(): Path(each) for each in found}
    return tuple(map(str, sorted(distinct.values(), key=natural_order)))


def _expand(entry: str, folder: Path) -> list[str]:
    try:
        address = resolve(entry, folder)
    except InputError:
        if not (glob.has_magic(entry) and (matches := _matches(expand(entry), folder))):
            raise
        return matches
    if is_url(address) or not Path(address).is_dir():
        return [address]
    return _videos_in(Path(address)) or [address]


def _matches(pattern: str, folder: Path) -> list[str]:
    pattern = os.path.expanduser(PureWindowsPath(pattern).as_posix())  # noqa: PTH111
    # Path.glob takes no absolute pattern, and does not leave out hidden files.
    paths = [folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
    files = [path for path in paths if path.is_file()]
    # `exports/*` also matches the logs and thumbnails that recorders leave beside their videos.
    videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    return [str(path) for path in videos or list(filter(is_picture, files)) or files]


def _videos_in(folder: Path) -> list[str]:
    """Those in it and below it. None if it is a folder of frames."""
    if (folder / "seqinfo.ini").exists() or (folder / "img1").is_dir():
        return []
    videos = [
        path
        for path in folder.rglob("[!.]*")
        if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()
    ]
    stems = {path.stem for path in videos}
    pictures = [path for path in folder.glob("[!.]*") if is_picture(path)]
    if videos and sum(path.stem not in stems for path in pictures) > 1:  # more than thumbnails
        raise InputError(
            f"{folder}: it holds both videos and frames; choose with a pattern, as in "
            f"{folder.name}/*{videos[0].suffix} or {folder.name}/*{pictures[0].suffix}"
        )
    return [str(path) for path in videos]

"""Opens whatever a camera's `source` names."""

import os
from pathlib import Path

from tracker.errors import InputError
from tracker.sources.address import expand, is_device, is_url, locate
from tracker.sources.folder import FolderSource
from tracker.sources.frame import Source


def open_source(source: str | Path, fps: float | None = None, folder: Path = Path()) -> Source:
    """A relative path is looked up in `folder`. A file or folder wins over a device number."""
    text = str(source) if isinstance(source, Path) or is_url(source) else expand(source)
    path = locate(text, folder)
    if os.path.isdir(path):  # noqa: PTH112 (Path's own test raises on a name that is too long)
        return FolderSource(path, fps)
    # Imported here, so that training on folders of frames needs no PyAV.
    from tracker.sources.video import VideoSource

    if is_url(text) or (is_device(text) and not path.is_file()):
        return VideoSource(text, fps)
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{path}: no such file or folder")
    return VideoSource(path, fps)

"""Opens whatever a camera's `source` names."""

from pathlib import Path

from tracker.sources.address import is_device, is_url, resolve
from tracker.sources.folder import FolderSource
from tracker.sources.frame import Source


def open_source(source: str | Path, fps: float | None = None) -> Source:
    """`fps` is the rate of a folder of frames, or overrides a video's timestamps."""
    address = resolve(str(source), Path())
    streamed = is_url(address) or is_device(address)
    if not streamed and Path(address).is_dir():
        return FolderSource(Path(address), fps)
    # Imported here, so that training on folders of frames needs no PyAV.
    from tracker.sources.video import VideoSource

    return VideoSource(address if streamed else Path(address), fps)

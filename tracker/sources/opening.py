"""Opens one recording, and tells recordings from live sources."""

from contextlib import closing
from pathlib import Path, PurePosixPath

from tracker.sources.address import expand, is_device, is_url, resolve
from tracker.sources.folder import FolderSource
from tracker.sources.frame import Source
from tracker.sources.listing import VIDEO_SUFFIXES

_PROBE_SECONDS = 2.0
_ALSO_STREAMED = {".ts", ".flv", ".h264", ".264", ".h265", ".265", ".hevc"}

# PyAV is imported on use, so that training on folders of frames does without it.


def open_source(
    source: str | Path, fps: float | None = None, hardware: str | None = None
) -> Source:
    """`fps` is the rate of a folder of frames, or overrides a video's timestamps."""
    address = resolve(str(source), Path())
    if not is_url(address) and Path(address).is_dir():
        return FolderSource(Path(address), fps)
    from tracker.sources.video import VideoSource

    return VideoSource(address if is_url(address) else Path(address), fps, hardware)


def is_live(address: str, stated: bool | None = None) -> bool:
    """An HTTP URL may be either, so unless that is `stated` its server is asked.

    If that is down, the name decides.
    """
    if not is_url(address):
        return is_device(address)
    scheme, _, rest = expand(address).lower().partition("://")
    if scheme not in ("http", "https"):
        return scheme not in ("file", "ftp")
    if stated is not None:
        return stated
    from tracker.sources.container import OpeningError, Video

    is_named_as_file = (
        PurePosixPath(rest.partition("?")[0]).suffix in VIDEO_SUFFIXES - _ALSO_STREAMED
    )
    try:
        with closing(Video(address, _PROBE_SECONDS)) as video:
            if video.format in ("hls", "dash") or (is_named_as_file and video.container.duration):
                return not video.container.duration
            return video.format == "mpjpeg" or (video.container.size or 0) <= 0
    except OpeningError:
        return not is_named_as_file

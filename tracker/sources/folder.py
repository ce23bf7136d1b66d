"""A folder of frames, plain or in MOTChallenge's layout."""

import configparser
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import Base

from tracker.boxes import Image, Size
from tracker.errors import InputError
from tracker.sources.frame import ASSUMED_FPS, Frame, Report, check_size
from tracker.sources.listing import IMAGE_SUFFIXES, natural_order

_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations


def list_images(folder: Path) -> list[Path]:
    """The pictures in a folder, in natural order, without hidden files."""
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted((p for p in visible if p.suffix.lower() in IMAGE_SUFFIXES), key=natural_order)


class FolderSource:
    """`paths` are its frames, if not all the pictures in the folder."""

    def __init__(self, folder: Path, fps: float | None = None, paths: Sequence[Path] = ()) -> None:
        self.report = Report()
        self.created: datetime | None = None
        sequence = folder.parent if folder.name == "img1" else folder
        stated_fps, pictures = _read_seqinfo(sequence / "seqinfo.ini")
        if sequence == folder and (folder / pictures).is_dir():
            folder /= pictures
        self.paths = list(paths) or list_images(folder)
        if not any(_upright_size(path) for path in self.paths):
            raise InputError(f"{folder}: no readable pictures in this folder")
        self.fps = fps or stated_fps or ASSUMED_FPS
        if not (fps or stated_fps):
            self.report.note(f"assumed {ASSUMED_FPS:g} frames a second; set fps if that is wrong")
        self.duration_seconds: float | None = len(self.paths) / self.fps

    def frames(self, looks_a_second: float = np.inf) -> Iterator[Frame]:
        for index, path in enumerate(self.paths):
            if size := _upright_size(path):
                yield Frame(index + 1, index / self.fps, size, partial(self._decode, path))
            else:
                self._skip(path)

    def close(self) -> None:
        """No file stays open."""

    def _decode(self, path: Path) -> Image | None:
        image = None
        with suppress(OSError):
            image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
        if image is None:
            self._skip(path)
        return image  # type: ignore[return-value]

    def _skip(self, path: Path) -> None:
        self.report.lost_frames += 1
        self.report.note(f"skipped {path.name}, which is not a readable picture")


def _upright_size(path: Path) -> Size | None:
    """From the header alone, so that frames that are not looked at are not decoded."""
    try:
        with PIL.Image.open(path) as picture:
            check_size(picture.size, path)
            sideways = "exif" in picture.info and picture.getexif().get(Base.Orientation)
            return picture.size[::-1] if sideways in _SIDEWAYS else picture.size
    except PIL.Image.DecompressionBombError:
        raise InputError(f"{path}: the picture is past the limit on frame size") from None
    except OSError:
        return None


def _read_seqinfo(path: Path) -> tuple[float | None, str]:
    """A MOTChallenge sequence's frame rate and picture folder."""
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read(path, encoding="utf-8-sig")
        fps = parser.getfloat("Sequence", "frameRate", fallback=None)
    except (configparser.Error, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    if fps is not None and not 0 < fps < np.inf:
        raise InputError(f"{path}: frameRate: should be greater than 0")
    return fps, parser.get("Sequence", "imDir", fallback="img1")

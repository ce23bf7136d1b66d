"""Finds and resizes pictures."""

from collections.abc import Container
from pathlib import Path

import cv2
import numpy as np

from tracker.boxes import Image, Size


def files_in(source: Path, suffixes: Container[str]) -> list[Path]:
    """A file itself, or those at any depth in a folder, less hidden files and folders."""
    if not source.is_dir():
        return [source] if source.suffix.lower() in suffixes else []
    return sorted(
        path
        for path in source.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(source).parts)
    )


def resized(image: np.ndarray, size: Size) -> Image:
    """Averages when it shrinks a lot, so that fine patterns do not alias."""
    method = cv2.INTER_AREA if size[0] * 2 < image.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(image, size, interpolation=method)  # type: ignore[return-value]

"""AI City's regions of interest: a roi.jpg for each camera, white where boxes count."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.evaluation.ai_city import by_number, camera_number
from tracker.evaluation.mot_text import corners

REGION = "roi.jpg"
_WHITE = 255


def find_regions(folder: Path, cameras: Iterable[str]) -> dict[str, Path]:
    """The <camera>/roi.jpg in or below a folder, for those cameras that have one."""
    names = by_number(cameras)
    regions: dict[str, Path] = {}
    for depth in range(4):
        for path in sorted(folder.glob("[!.]*/" * depth + REGION)):
            number = camera_number(path.absolute().parent.name)
            if number is not None and number in names:
                first = regions.setdefault(names[number], path)
                if first.read_bytes() != path.read_bytes():
                    raise InputError(f"{first} and {path} differ; choose one folder with --roi")
    return regions


def inside(rows: Floats, region: Path) -> Floats:
    """The MOT rows with no corner on a pixel that is not white. One off the picture passes."""
    try:
        with Image.open(region) as picture:
            mask = np.asarray(picture.convert("L"))
    except (OSError, Image.DecompressionBombError):
        raise InputError(f"{region}: not a picture that can be read") from None
    height, width = mask.shape
    boxes = corners(rows).astype(int)
    x, y = boxes[:, [0, 0, 2, 2]], boxes[:, [1, 3, 1, 3]]
    on_picture = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    dark = mask[y.clip(0, height - 1), x.clip(0, width - 1)] < _WHITE
    return rows[~(on_picture & dark).any(axis=1)]

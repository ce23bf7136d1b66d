"""Makes cut-outs from images and their masks."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from reid_models.crops.crop import read_picture
from reid_models.crops.label_files import reading
from reid_models.scenes.images import files_in, resized
from reid_models.scenes.matlab import mat_variable
from tracker.boxes import Image
from tracker.errors import InputError
from tracker.sources.folder import IMAGE_SUFFIXES

SHORTEST_SIDE, LONGEST_SIDE = 16, 384
"""Larger ones would only be slower to paste."""
WHOLE = 0.95
"""A figure with less than this in one piece is partly hidden, and would be pasted with holes."""


def cut_out_all(images: Path, masks: Path, output: Path, instances: bool, views: bool) -> int:
    """Files that are already in `output` are kept. Returns the number of new ones."""
    mask_of = {
        path.stem.removesuffix("_mask"): path
        for path in files_in(masks, IMAGE_SUFFIXES | {".gif", ".mat"})
    }
    paired = [
        path for path in files_in(images, IMAGE_SUFFIXES) if mask_of.get(path.stem, path) != path
    ]
    if not paired:
        raise InputError(f"{masks}: has no mask named after an image in {images}")
    count = 0
    for path in paired:
        image, mask = read_picture(path), _read_mask(mask_of[path.stem])
        if mask.shape != image.shape[:2]:
            raise InputError(f"{mask_of[path.stem]}: is not the same size as {path}")
        mask = mask if instances else (mask > 0).astype(np.uint8)
        folder = output / path.stem.rpartition("_")[0] if views else output
        for value in np.unique(mask[mask > 0]):
            target = folder / f"{path.stem}-{value}.png"
            if not target.exists() and (figure := cut_out(image, mask == value)) is not None:
                folder.mkdir(parents=True, exist_ok=True)
                target.write_bytes(cv2.imencode(".png", figure)[1].tobytes())
                count += 1
    return count


def cut_out(image: Image, mask: np.ndarray) -> Image | None:
    """BGRA with a soft edge, or None for a figure that is tiny or in pieces."""
    alpha = mask.astype(np.uint8) * 255
    joined = cv2.morphologyEx(alpha, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    pieces = cv2.connectedComponentsWithStats(joined)[2][1:]
    x, y, width, height, area = pieces[pieces[:, cv2.CC_STAT_AREA].argmax()]
    if min(width, height) < SHORTEST_SIDE or area < WHOLE * pieces[:, cv2.CC_STAT_AREA].sum():
        return None
    # A hard edge would be an easier cue than the figure itself.
    soft = cv2.GaussianBlur(joined, (0, 0), max(width, height) / 400)
    figure = np.dstack([image, soft])[y : y + height, x : x + width]
    scale = min(1, LONGEST_SIDE / max(width, height))
    return resized(figure, (max(1, round(width * scale)), max(1, round(height * scale))))


def _read_mask(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".mat":
        with mat_variable(path, "groundtruth", "mask") as mask:
            return np.asarray(mask, np.int32)
    # Pillow keeps a palette's numbers, which OpenCV would turn into colours.
    with reading(path, "an image"), PIL.Image.open(path) as picture:
        return np.asarray(picture if len(picture.getbands()) == 1 else picture.convert("L"))

"""Random changes to a training crop, each drawn from the generator that it is given."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from reid_models.crops.crop import Pixels, read_picture
from reid_models.recipe import Section
from tracker.errors import InputError
from tracker.sources.folder import IMAGE_SUFFIXES

Share = Annotated[float, Field(ge=0, le=1)]
ERASED_AREA = (0.02, 0.2)
ERASED_ASPECT = (0.3, 3.33)
JPEG_QUALITY = (20, 70)
# As shares of the width. At the nearest, the passer-by hides about a third of the subject.
PASSER_WIDTH, PASSER_ASIDE = 0.65, (0.35, 0.7)
_BACKDROP_SIDE = 256


class Augmentation(Section):
    flip: Share = 0.5
    """This and `erase`, `passer_by`, `grey`, `blur` and `compression` are probabilities."""
    shift: Share = 0.0
    """The largest move, as a share of height and width."""
    zoom: float = Field(default=0.0, ge=0, lt=1)
    stretch: float = Field(default=0.0, ge=0, lt=1)
    """A further zoom of the width alone: detectors differ most in how wide they draw a box."""
    erase: Share = 0.0
    passer_by: Share = 0.0
    """Another crop's subject steps partly in front."""
    light: Share = 0.0
    """The largest change of brightness, contrast and saturation."""
    cast: Share = 0.0
    """The largest change of one colour channel's gain, as between two cameras."""
    grey: Share = 0.0
    blur: Share = 0.0
    """Loses detail, as a small or distant crop does."""
    compression: Share = 0.0
    backdrops: Path | None = None
    """A folder of pictures to put behind transparent PNG cut-outs; by default, colour blotches."""


def augment(
    image: np.ndarray, size: Pixels, settings: Augmentation, rng: np.random.Generator
) -> np.ndarray:
    """A BGR picture of `size`, from a BGR picture or a BGRA cut-out."""
    image = cv2.resize(image, size[::-1])
    if rng.random() < settings.flip:
        image = cv2.flip(image, 1)
    if settings.shift or settings.zoom or settings.stretch:
        offset = rng.uniform(-settings.shift, settings.shift, 2)
        scale = np.full(2, 1 + rng.uniform(-settings.zoom, settings.zoom))
        if settings.stretch:
            scale[0] *= 1 + rng.uniform(-settings.stretch, settings.stretch)
        image = moved(image, offset, scale)
    if image.shape[2] == 4:
        image = _blended(image, _backdrop(settings.backdrops, size, rng))
    if settings.light or settings.cast or settings.grey:
        image = _relit(image, settings, rng)
    if rng.random() < settings.blur:
        small = np.maximum(np.array(size[::-1]) * rng.uniform(0.25, 0.7), 1).astype(int)
        image = cv2.resize(cv2.resize(image, small, interpolation=cv2.INTER_AREA), size[::-1])
    if settings.compression and rng.random() < settings.compression:
        image = compressed(image, rng)
    if rng.random() < settings.erase:
        _erase(image, rng)
    return image


def augment_batch(
    images: Sequence[np.ndarray], size: Pixels, settings: Augmentation, rng: np.random.Generator
) -> list[np.ndarray]:
    """`augment` for each, and then the passers-by, who come from the same batch."""
    alone = [augment(image, size, settings, rng) for image in images]
    if not settings.passer_by:
        return alone
    return [
        _behind(image, alone[rng.integers(len(alone))], rng)
        if rng.random() < settings.passer_by
        else image
        for image in alone
    ]


def compressed(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(*JPEG_QUALITY))]
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))


def moved(image: np.ndarray, offset: np.ndarray, scale: np.ndarray | float = 1.0) -> np.ndarray:
    """Scale about the centre, then move by a share of width and height."""
    sides = np.array(image.shape[1::-1])
    matrix = np.column_stack([scale * np.eye(2), sides * offset + (1 - scale) * (sides - 1) / 2])
    # A cut-out's surroundings are transparent; a photograph's are unknown.
    border = cv2.BORDER_CONSTANT if image.shape[2] == 4 else cv2.BORDER_REPLICATE
    return cv2.warpAffine(image, matrix, sides.tolist(), borderMode=border)


@cache
def list_backdrops(folder: Path) -> list[Path]:
    paths = sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in IMAGE_SUFFIXES)
    if not paths:
        raise InputError(f"{folder}: no pictures to use as backdrops")
    return paths


@lru_cache(maxsize=2048)
def read_backdrop(path: Path) -> np.ndarray:
    side = (_BACKDROP_SIDE, _BACKDROP_SIDE)
    return cv2.resize(read_picture(path), side, interpolation=cv2.INTER_AREA)


def _backdrop(folder: Path | None, size: Pixels, rng: np.random.Generator) -> np.ndarray:
    if folder is None:
        blotches = rng.integers(0, 256, (*rng.integers(2, 12, 2), 3), dtype=np.uint8)
        return cv2.resize(blotches, size[::-1], interpolation=cv2.INTER_CUBIC)
    paths = list_backdrops(folder)
    side = rng.integers(_BACKDROP_SIDE // 4, _BACKDROP_SIDE)
    x, y = rng.integers(0, _BACKDROP_SIDE - side, 2)
    patch = read_backdrop(paths[rng.integers(len(paths))])[y : y + side, x : x + side]
    return cv2.resize(patch, size[::-1])


def _relit(image: np.ndarray, settings: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """Brightness, contrast, saturation and cast, as one affine map of the colours."""
    brightness, contrast, saturation = 1 + rng.uniform(-settings.light, settings.light, 3)
    gains = brightness * (1 + rng.uniform(-settings.cast, settings.cast, 3))
    if rng.random() < settings.grey:
        saturation, gains = 0.0, np.full(3, brightness)
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.114, 0.587, 0.299])
    level = np.full(3, (1 - contrast) * np.mean(cv2.mean(image)[:3]))
    return cv2.transform(image, gains[:, None] * np.column_stack([contrast * mixing, level]))


def _behind(image: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The oval in the middle of `other`, where its subject is, to one side and a little nearer."""
    height, width = image.shape[:2]
    down, across = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    oval = (255 * (8 - 8 * np.hypot(across / PASSER_WIDTH, down)).clip(0, 1)).astype(np.uint8)
    offset = np.array([rng.choice([-1, 1]) * rng.uniform(*PASSER_ASIDE), rng.uniform(0, 0.3)])
    figure = moved(np.dstack([other, oval]), offset, rng.uniform(1, 1.3))
    return _blended(figure, image)


def _blended(figure: np.ndarray, behind: np.ndarray) -> np.ndarray:
    opacity = figure[..., 3].astype(np.float32) / 255
    return cv2.blendLinear(figure[..., :3], behind, opacity, 1 - opacity)


def _erase(image: np.ndarray, rng: np.random.Generator) -> None:
    area = rng.uniform(*ERASED_AREA) * image.shape[0] * image.shape[1]
    aspect = np.exp(rng.uniform(*np.log(ERASED_ASPECT)))
    sides = np.minimum(np.sqrt([area * aspect, area / aspect]).round(), image.shape[:2]).astype(int)
    top, left = rng.integers(0, np.array(image.shape[:2]) - sides + 1)
    image[top : top + sides[0], left : left + sides[1]] = rng.integers(0, 256, 3)

"""Decodes a photo as a phone or an editor saves it, within limits on bytes and pixels."""

import io
import struct
import warnings
from pathlib import Path

import numpy as np
import pi_heif
import PIL.Image
from PIL import ImageOps

from tracker.boxes import Image, Size
from tracker.errors import InputError

MAX_BYTES = 32 << 20
MAX_PIXELS = 1 << 26
WORKING_SIZE = (1600, 1600)
_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "BMP", "GIF", "TIFF")
_BACKDROP = (128, 128, 128, 255)
_PAST_THE_LIMIT = f"the picture is past the limit of {MAX_PIXELS // 10**6} million pixels"

pi_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)


def read_photo(path: Path) -> tuple[Image, Size]:
    try:
        with path.open("rb") as file:
            return decode_photo(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def decode_photo(content: bytes) -> tuple[Image, Size]:
    """Upright, on grey where it is transparent, and within `WORKING_SIZE`; and its own size."""
    if len(content) > MAX_BYTES:
        raise InputError(f"the picture is past the limit of {MAX_BYTES >> 20} MiB")
    try:
        with PIL.Image.open(io.BytesIO(content), formats=_FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise PIL.Image.DecompressionBombError
            picture = ImageOps.exif_transpose(opened)
    except PIL.Image.DecompressionBombError:
        raise InputError(_PAST_THE_LIMIT) from None
    except PIL.UnidentifiedImageError:
        raise InputError("not a picture; give a JPEG, PNG, WebP, HEIC or AVIF file") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error):
        raise InputError("the picture is damaged or cut short") from None
    size = picture.size
    if picture.mode.startswith("I;16"):  # converting would clip it to white
        picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail(WORKING_SIZE)
    if picture.mode == "RGBA":
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, _BACKDROP), picture)
    return np.ascontiguousarray(np.asarray(picture)[..., 2::-1]), size

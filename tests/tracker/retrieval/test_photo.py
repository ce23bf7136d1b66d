import io
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from tracker.errors import InputError
from tracker.retrieval.photo import MAX_BYTES, decode_photo, read_photo

RED_OVER_BLUE = np.repeat([[[255, 0, 0]], [[0, 0, 255]]], 32, axis=0).repeat(32, 1).astype("u1")


def saved(picture, kind, **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def assert_upright(image, size):
    assert size == (32, 64)
    assert np.abs(image[[8, 56], 16] - np.array([[0, 0, 255], [255, 0, 0]])).max() < 20


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_phone_held_upright_gives_an_upright_picture(kind):
    exif = PIL.Image.Exif()
    exif[274] = 6
    sideways = PIL.Image.fromarray(np.rot90(RED_OVER_BLUE))
    assert_upright(*decode_photo(saved(sideways, kind, exif=exif)))


def test_heic_is_read_upright():
    assert_upright(*read_photo(Path(__file__).with_name("sideways.heic")))


@pytest.mark.parametrize(
    ("mode", "colour", "grey"), [("RGBA", (255, 0, 0, 0), 128), ("I;16", 20_000, 78), ("L", 9, 9)]
)
def test_what_is_transparent_is_grey_and_deep_pixels_keep_their_tone(mode, colour, grey):
    image, _ = decode_photo(saved(PIL.Image.new(mode, (4, 4), colour), "PNG"))
    assert image[0, 0].tolist() == [grey] * 3


def test_what_is_no_photo_or_too_large_is_refused():
    whole = saved(PIL.Image.fromarray(RED_OVER_BLUE), "JPEG")
    for content, cause in (
        (b"", "not a picture"),
        (whole[:-20], "damaged or cut short"),
        (bytes(MAX_BYTES + 1), "32 MiB"),
        (saved(PIL.Image.new("1", (9000, 9000)), "PNG"), "million pixels"),
    ):
        with pytest.raises(InputError, match=cause):
            decode_photo(content)

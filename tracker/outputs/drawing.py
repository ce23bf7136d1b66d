"""Draws boxes and captions, with one colour for each global ID."""

import colorsys

import cv2
import numpy as np

from tracker.boxes import Floats, Image

Colour = tuple[int, int, int]

_GOLDEN_RATIO = 0.618034
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.5
_PADDING = 3
_BLACK, _GREY = (0, 0, 0), (225, 225, 225)


def colour_of(global_id: int) -> Colour:
    """BGR. Numbers that are close get hues that are far apart."""
    hue = global_id * _GOLDEN_RATIO % 1
    red, green, blue = colorsys.hsv_to_rgb(hue, (0.85, 0.5)[global_id // 8 % 2], 255)
    return round(blue), round(green), round(red)


def css_colour_of(global_id: int) -> str:
    return "#" + bytes(colour_of(global_id)[::-1]).hex()


def draw_box(image: Image, box: Floats, global_id: int, text: str) -> None:
    left, top, right, bottom = np.round(box).astype(int).tolist()
    cv2.rectangle(image, (left, top), (right, bottom), colour_of(global_id), 2)
    draw_caption(image, text, left - 1, top, colour_of(global_id))


def draw_caption(image: Image, text: str, left: int, bottom: int, ground: Colour = _GREY) -> None:
    """Black text on a patch of colour, moved inside the image if need be."""
    (width, height), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)
    width, height = width + 2 * _PADDING, height + 2 * _PADDING
    left, bottom = max(min(left, image.shape[1] - width), 0), max(bottom, height)
    cv2.rectangle(image, (left, bottom - height), (left + width, bottom), ground, cv2.FILLED)
    origin = left + _PADDING, bottom - _PADDING - 1
    cv2.putText(image, text, origin, _FONT, _FONT_SCALE, _BLACK, 1, cv2.LINE_AA)

"""A picture made of rectangles and text, saved as PNG or SVG."""

from collections.abc import Callable
from dataclasses import dataclass, field
from xml.etree import ElementTree

import cv2
import numpy as np
from PIL import ImageColor

_FONT, _FONT_SCALE, _SVG_FONT_PIXELS = cv2.FONT_HERSHEY_SIMPLEX, 0.42, 11
_PAPER = "#ffffff"


@dataclass(frozen=True, slots=True)
class Patch:
    left: int
    top: int
    width: int
    height: int
    colour: str
    hint: str = ""
    """Shown under the pointer, in SVG."""


@dataclass(frozen=True, slots=True)
class Text:
    left: int
    baseline: int
    words: str
    colour: str = "#000000"


@dataclass(slots=True)
class Canvas:
    width: int
    height: int
    patches: list[Patch] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    """Drawn over the patches."""


def text_width(words: str) -> int:
    return cv2.getTextSize(words, _FONT, _FONT_SCALE, 1)[0][0]


def to_png(canvas: Canvas) -> bytes:
    image = np.full((canvas.height, canvas.width, 3), _bgr(_PAPER), np.uint8)
    for patch in canvas.patches:
        area = patch.left, patch.top, patch.width, patch.height
        cv2.rectangle(image, area, _bgr(patch.colour), cv2.FILLED)
    for text in canvas.texts:
        origin = text.left, text.baseline
        cv2.putText(
            image, text.words, origin, _FONT, _FONT_SCALE, _bgr(text.colour), 1, cv2.LINE_AA
        )
    return cv2.imencode(".png", image)[1].tobytes()


def to_svg(canvas: Canvas) -> bytes:
    def add(parent: ElementTree.Element, tag: str, **values: object) -> ElementTree.Element:
        return ElementTree.SubElement(parent, tag, {key: str(v) for key, v in values.items()})

    root = ElementTree.Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {canvas.width} {canvas.height}",
        style=f"font: {_SVG_FONT_PIXELS}px sans-serif",
    )
    for p in [Patch(0, 0, canvas.width, canvas.height, _PAPER), *canvas.patches]:
        shape = add(root, "rect", x=p.left, y=p.top, width=p.width, height=p.height, fill=p.colour)
        if p.hint:
            add(shape, "title").text = p.hint
    for text in canvas.texts:
        add(root, "text", x=text.left, y=text.baseline, fill=text.colour).text = text.words
    return ElementTree.tostring(root, encoding="utf-8")


def _bgr(colour: str) -> tuple[int, ...]:
    return ImageColor.getrgb(colour)[::-1]


FORMATS: dict[str, Callable[[Canvas], bytes]] = {".png": to_png, ".svg": to_svg}

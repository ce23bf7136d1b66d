"""Draws queries beside their best matches: correct ones framed in green, wrong ones in red."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from tracker.boxes import Image

QUERIES, MATCHES = 8, 10
"""How many of each a picture has room for."""
_HEIGHT, _FRAME, _GAP = 128, 4, 16
_GREEN, _RED, _WHITE = (70, 200, 40), (30, 30, 200), (255, 255, 255)

Row = tuple[Image, Sequence[tuple[Image, bool]]]
"""A query, and its matches with whether each is correct."""


def draw_matches(rows: Sequence[Row], path: Path) -> None:
    aspect = np.median([query.shape[1] / query.shape[0] for query, _ in rows])
    size = (max(1, round(_HEIGHT * aspect)), _HEIGHT)
    step_x, step_y = size[0] + 3 * _FRAME, _HEIGHT + 3 * _FRAME
    columns = 1 + max(len(matches) for _, matches in rows)
    sheet = np.full((len(rows) * step_y, columns * step_x + _GAP, 3), 255, np.uint8)
    for row, (query, matches) in enumerate(rows):
        tiles = [(query, _WHITE), *((crop, _GREEN if hit else _RED) for crop, hit in matches)]
        for column, (crop, colour) in enumerate(tiles):
            x, y = column * step_x + _GAP * (column > 0), row * step_y
            tile = sheet[y : y + step_y - _FRAME, x : x + step_x - _FRAME]
            tile[:] = colour
            tile[_FRAME:-_FRAME, _FRAME:-_FRAME] = cv2.resize(crop, size)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, sheet)[1].tobytes())

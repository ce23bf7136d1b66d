"""The scenery: a road along the x axis, a square beside it, and buildings and trees behind."""

import cv2
import numpy as np

from tracker.boxes import Image
from tracker.demo.lens import Lens
from tracker.demo.painting import sprite_of
from tracker.demo.solids import Blob, Face, Mesh, Pose, any_colour, blob_strokes, walls

WEST, EAST, SOUTH, NORTH = -40, 80, -16, 20
ROAD_HALF_WIDTH = 3.5
SQUARE_NORTH = 12
_PIXELS_PER_METRE = 24
_HOUSE_METRES = 6
_SKY = (235, 215, 190)


class Street:
    def __init__(self, rng: np.random.Generator) -> None:
        self._ground = _ground(rng)
        self._houses = [(x, _house(rng)) for x in range(WEST, EAST, _HOUSE_METRES)]
        self._trees = [(x + rng.uniform(-2, 2), _tree(rng)) for x in range(WEST, EAST, 9)]

    def seen_by(self, lens: Lens) -> Image:
        """The empty street. Nothing in it stands in front of the road or the square."""
        to_map = np.diag([_PIXELS_PER_METRE] * 2 + [1]) @ [[1, 0, -WEST], [0, 1, -SOUTH], [0, 0, 1]]
        width, height = lens.size
        # Twice the size, so that distant paving does not alias.
        warp = to_map @ lens.homography @ np.diag([0.5, 0.5, 1])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        large = cv2.warpPerspective(
            self._ground, warp, (2 * width, 2 * height), None, flags, cv2.BORDER_REPLICATE
        )
        picture = np.asarray(cv2.resize(large, lens.size, interpolation=cv2.INTER_AREA), np.uint8)
        picture[lens.homography[2, 1] * np.arange(height) + lens.homography[2, 2] <= 0] = _SKY
        layers = [
            house.strokes(lens, Pose(x, SQUARE_NORTH + 3))
            for x, house in sorted(self._houses, key=lambda each: -abs(each[0] - lens.position[0]))
        ]
        layers += [blob_strokes(tree, lens, Pose(x, SQUARE_NORTH + 1)) for x, tree in self._trees]
        for strokes in layers:
            if sprite := sprite_of(strokes, lens.size):
                sprite.paste(picture)
        return picture


def _ground(rng: np.random.Generator) -> Image:
    """A map, with x across and y down."""
    size = (EAST - WEST) * _PIXELS_PER_METRE, (NORTH - SOUTH) * _PIXELS_PER_METRE
    ground = np.empty((size[1], size[0], 3), np.uint8)

    def fill(x1: float, y1: float, x2: float, y2: float, colour: np.ndarray) -> None:
        corners = (np.array([[x1, y1], [x2, y2]]) - (WEST, SOUTH)) * _PIXELS_PER_METRE
        first, last = corners.round().astype(int).tolist()
        cv2.rectangle(ground, first, last, colour.tolist(), cv2.FILLED)

    kerb, white = ROAD_HALF_WIDTH, np.full(3, 215)
    paving = rng.uniform(135, 185) + rng.uniform(0, 14) * np.array([-1, 0, 1])
    fill(WEST, SOUTH, EAST, NORTH, np.array([62, 112, 84]) * rng.uniform(0.8, 1.2, 3))
    fill(WEST, -kerb - 2, EAST, SQUARE_NORTH, paving * 0.85)
    for x in range(WEST, EAST):
        for y in range(int(-kerb - 2), SQUARE_NORTH):
            fill(x + 0.05, y + 0.05, x + 0.95, y + 0.95, paving * rng.uniform(0.95, 1.05))
    fill(WEST, -kerb - 0.2, EAST, kerb + 0.2, white * 0.9)
    fill(WEST, -kerb, EAST, kerb, rng.uniform(75, 120) + np.array([4, 1, 0]))
    for x in range(WEST, EAST, 5):
        fill(x, -0.06, x + 2, 0.06, white)
    for cells, depth in ((60, 4), (600, 3), (size[0], 4)):
        noise = rng.standard_normal((cells * size[1] // size[0], cells), np.float32) * depth
        stains = cv2.cvtColor(cv2.resize(noise, size), cv2.COLOR_GRAY2BGR)
        cv2.add(ground, stains, ground, dtype=cv2.CV_8U)
    return ground


def _house(rng: np.random.Generator) -> Mesh:
    floors = int(rng.integers(2, 4))
    plan = np.array([(0, 0, 0), (_HOUSE_METRES, 0, 0), (_HOUSE_METRES, 5, 0), (0, 5, 0)], float)
    roof = plan + np.array([0, 0, 3 * floors])
    sides = walls(plan, roof, np.array(any_colour(rng, 0.3)) * 0.4 + (95, 110, 125))
    faces = [*sides, Face(roof, (90, 90, 100))]
    for floor in range(floors):
        for left in (0.1, 0.4, 0.7):
            up = (floor + 0.3) / floors, (floor + 0.8) / floors
            frame = sides[0].patch((left, left + 0.2), up, (230, 230, 230))
            faces += [frame, frame.patch((0.07, 0.93), (0.06, 0.94), (95, 75, 60))]
    return Mesh(faces)


def _tree(rng: np.random.Generator) -> list[Blob]:
    leaves = rng.normal((0, 0, 3.4, 0.55), (0.6, 0.5, 0.5, 0.08), (24, 4))
    return [Blob([(0, 0, 0, 0.15), (0, 0, 2.6, 0.1)], (50, 70, 90))] + [
        Blob([sphere], (45, rng.uniform(95, 140), 65)) for sphere in leaves.tolist()
    ]

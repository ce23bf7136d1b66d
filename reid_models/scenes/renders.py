"""Training pictures from the demo's renderer, with random streets, cameras, people and cars.

    python -m reid_models.scenes.renders --output data/renders

The demo's own cast is a fixed list, and is never drawn here.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from tracker.boxes import Image, Size, clip, crop, sides, to_centres
from tracker.demo.cars import Car
from tracker.demo.footage import LEAST_IN_VIEW
from tracker.demo.lens import Lens
from tracker.demo.painting import Figure, paint
from tracker.demo.people import STRIDE_METRES, Person
from tracker.demo.solids import Pose
from tracker.demo.street import ROAD_HALF_WIDTH, Street
from tracker.errors import InputError, Parser, run_command
from tracker.inference.metadata import LABELS

STREETS = 6
SCENE_SIZE = (512, 320)
LEAST_UNHIDDEN = 0.15
# Twelve azimuths, from the front round to the front again.
_HALF_TURN = ("front", "front-side", "front-side", "side", "rear-side", "rear-side", "rear")
VIEWPOINTS = (*_HALF_TURN, *_HALF_TURN[-2:0:-1])


def write_scenes(
    folder: Path, count: int, streets: Sequence[Street], rng: np.random.Generator
) -> None:
    """Whole frames with boxes in YOLO's format, from street level to nearly straight above."""
    folder.mkdir(parents=True)
    (folder / "classes.txt").write_text("\n".join(LABELS))
    for number in range(count):
        x = rng.uniform(-10, 50)
        steepness = rng.uniform(10, 45) if rng.random() < 0.7 else rng.uniform(45, 88)
        aim = (x, rng.uniform(0, 4), 0), rng.uniform(0, 360), steepness, rng.uniform(10, 18)
        lens = _aimed(*aim, rng.uniform(45, 70), SCENE_SIZE)
        cast: list[tuple[Figure, Pose]] = [
            (Person.random(rng), _walking(x + rng.normal(0, 4), rng.uniform(3.8, 10), rng))
            for _ in range(rng.integers(7))
        ]
        for place in rng.permutation(8)[: rng.integers(4)]:
            lane = ROAD_HALF_WIDTH * (place % 2 - 0.5)
            heading = np.pi * (place % 2) + rng.normal(0, 0.1)
            cast.append((Car.random(rng), Pose(x + (place // 2 - 1.5) * 6, lane, heading)))
        picture = streets[int(rng.integers(len(streets)))].seen_by(lens)
        lines = [
            f"{LABELS.index(cast[seen.number][0].label)} "
            + " ".join(f"{value:.4f}" for value in to_centres(seen.box) / (SCENE_SIZE * 2))
            for seen in paint(picture, lens, cast)
            if seen.in_view >= LEAST_IN_VIEW and seen.unhidden >= LEAST_UNHIDDEN
        ]
        cv2.imwrite(folder / f"{number:04d}.jpg", picture)
        (folder / f"{number:04d}.txt").write_text("\n".join(lines))


def write_identities(
    folder: Path,
    kind: type[Figure],
    count: int,
    streets: Sequence[Street],
    rng: np.random.Generator,
) -> None:
    """A folder of crops for each identity, and viewpoints.csv."""
    folder.mkdir(parents=True)
    lines = []
    for number in range(count):
        figure = kind.random(rng)
        (folder / f"{number:04d}").mkdir()
        for step, viewpoint in enumerate(VIEWPOINTS):
            azimuth = 360 * step / len(VIEWPOINTS) + rng.uniform(-12, 12)
            name = f"{number:04d}/{step:02d}.jpg"
            street = streets[int(rng.integers(len(streets)))]
            cv2.imwrite(folder / name, _portrait(figure, azimuth, street, rng))
            lines.append(f"{name},{viewpoint}\n")
    (folder / "viewpoints.csv").write_text("".join(lines))


def _portrait(figure: Figure, azimuth: float, street: Street, rng: np.random.Generator) -> Image:
    """Seen from `azimuth` degrees to the left of straight ahead, and cropped as by a detector."""
    pose = _walking(
        rng.uniform(-10, 50), rng.uniform(-3, 9 if figure.label == "person" else 3), rng
    )
    metres, span = rng.uniform(9, 22), 2.4 if figure.label == "person" else 7
    degrees, side = np.degrees(span / metres), int(rng.integers(64, 200))
    bearing = np.degrees(pose.heading) + azimuth
    lens = _aimed((pose.x, pose.y, 0.8), bearing, rng.uniform(8, 40), metres, degrees, (side, side))
    picture = street.seen_by(lens)
    (seen,) = paint(picture, lens, [(figure, pose)])
    slack = np.tile(sides(seen.box), 2) * rng.normal((-0.02, -0.01, 0.02, 0.01), 0.03)
    return crop(picture, clip(seen.box + slack, lens.size))


def _walking(x: float, y: float, rng: np.random.Generator) -> Pose:
    return Pose(x, y, rng.uniform(0, 2 * np.pi), rng.uniform(0, STRIDE_METRES))


def _aimed(
    target: Sequence[float],
    bearing: float,
    steepness: float,
    metres: float,
    degrees: float,
    size: Size,
) -> Lens:
    """A lens at that bearing and distance from its target. All angles are in degrees."""
    around, up = np.radians([bearing, steepness])
    offset = np.array([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)])
    return Lens((offset * metres + target).tolist(), target, degrees, size)


def main(argv: list[str] | None = None) -> None:
    parser = Parser("python -m reid_models.scenes.renders", __doc__)
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="DIR", help="gets a folder for each kind")
    add("--scenes", type=int, default=400, help="whole frames with boxes (%(default)s)")
    add("--people", type=int, default=100, help="identities, of 12 crops each (%(default)s)")
    add("--vehicles", type=int, default=150, help="likewise (%(default)s)")
    add("--seed", type=int, default=0)
    options = parser.parse_args(argv)
    if min(options.scenes, options.people, options.vehicles, options.seed) < 0:
        raise InputError("--scenes, --people, --vehicles and --seed must not be negative")
    if options.output.exists():
        raise InputError(f"{options.output}: already exists")
    scenery, scenes, people, vehicles = np.random.default_rng(options.seed).spawn(4)
    streets = [Street(scenery) for _ in range(STREETS)]
    write_identities(options.output / "vehicles", Car, options.vehicles, streets, vehicles)
    write_identities(options.output / "people", Person, options.people, streets, people)
    write_scenes(options.output / "rendered_scenes", options.scenes, streets, scenes)


if __name__ == "__main__":
    run_command(main)

"""Images with boxes in YOLO's text format, and a list of class names in their top folder."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from reid_models.crops.crop import read_picture
from reid_models.crops.label_files import read_rows, reading
from reid_models.protocol import Protocol
from reid_models.scenes.images import files_in
from reid_models.scenes.scene import Objects, Scene, SceneSet, SearchTest
from tracker.boxes import Floats, size_of, to_corners
from tracker.errors import InputError
from tracker.inference.metadata import LABEL_OF, LABELS, Label
from tracker.sources.folder import IMAGE_SUFFIXES
from tracker.yaml_file import read_yaml

log = logging.getLogger(__name__)

Given = list[tuple[Label, Floats]]
"""One image's boxes, as corners from 0 to 1."""
TEST_FOLDERS = ("val", "test")
"""How the names of a data set's held-out folders begin."""


def recognises(folder: Path) -> bool:
    return bool(class_names(folder))


def read_training(folder: Path) -> list[SceneSet]:
    return [SceneSet(folder.resolve().name, _scenes(folder, _parts(folder)[0]))]


def read_test(folder: Path, protocol: Protocol) -> SearchTest:
    train, test = _parts(folder)
    return SearchTest(_scenes(folder, test or train), held_out=bool(test))


def class_names(folder: Path) -> dict[int, str]:
    """From `names` in a YAML file, `*.names` or `classes.txt`. Empty if the folder has none."""
    for path in sorted([*folder.glob("[!.]*.yaml"), *folder.glob("[!.]*.yml")]):
        if names := read_yaml(path).get("names"):
            with reading(path, "names as a list, or by number"):
                pairs = enumerate(names) if isinstance(names, list) else names.items()
                return {int(number): name.strip().lower() for number, name in pairs}
    for path in sorted([*folder.glob("[!.]*.names"), *folder.glob("classes.txt")]):
        with reading(path, "a class name on each line"):
            lines = path.read_text(encoding="utf-8-sig").strip().lower().splitlines()
        return {number: line.strip() for number, line in enumerate(lines)}
    return {}


def given_boxes(
    folder: Path, images: Sequence[Path], renames: Mapping[str, Label]
) -> dict[Path, Given]:
    """For each image that has a text file, its people and vehicles."""
    texts = {image: text for image in images if (text := _text_file_of(image))}
    names = class_names(folder) if texts else {}
    if texts and not names:
        log.warning("%s: has no data.yaml or classes.txt, so its .txt files are not read", folder)
        return {}
    labels = {number: {**LABEL_OF, **renames}.get(name) for number, name in names.items()}
    if unused := [names[number] for number, label in labels.items() if label is None]:
        listed = ", ".join(unused[:12]) + (", ..." if len(unused) > 12 else "")
        log.info("%s: neither person nor vehicle (see --rename): %s", folder, listed)
    return {image: read_boxes(text, labels) for image, text in texts.items()}


def read_boxes(path: Path, labels: Mapping[int, Label | None]) -> Given:
    """Rows are `class x y w h [score]`, or an outline, `class x1 y1 x2 y2 x3 y3 ...`."""
    found = []
    for number, fields in read_rows(path):
        try:
            kind, *values = map(float, fields)
        except ValueError:
            values = []
        points = np.array(values[:4] if len(values) == 5 else values)
        if len(points) < 4 or len(points) % 2 or not (abs(points - 0.5) <= 1).all():
            raise InputError(
                f'{path}: line {number}: expected "class x y width height", with values from 0 to 1'
            )
        if kind not in labels:
            raise InputError(f"{path}: line {number}: class {kind:g} is not in the list of names")
        outline = (to_corners(points) if len(points) == 4 else points).reshape(-1, 2)
        if label := labels[int(kind)]:
            found.append((label, np.clip([*outline.min(axis=0), *outline.max(axis=0)], 0, 1)))
    return found


def _text_file_of(image: Path) -> Path | None:
    """`x.txt` beside `x.jpg`, or at the same place under `labels/` as the image under `images/`."""
    places = [image] + [
        parent.with_name("labels") / image.relative_to(parent)
        for parent in image.parents
        if parent.name == "images"
    ]
    return next((text for place in places if (text := place.with_suffix(".txt")).is_file()), None)


def _parts(folder: Path) -> tuple[list[Path], list[Path]]:
    parts: tuple[list[Path], list[Path]] = [], []
    for image in files_in(folder, IMAGE_SUFFIXES):
        above = image.relative_to(folder).parts[:-1]
        parts[any(name.lower().startswith(TEST_FOLDERS) for name in above)].append(image)
    return parts


def _scenes(folder: Path, images: Sequence[Path]) -> list[Scene]:
    """An image without a text file has nothing in it, as in YOLO's own convention."""
    given = given_boxes(folder, images, {})
    unknown = Objects.unknown_except({LABEL_OF.get(name) for name in class_names(folder).values()})
    scenes = []
    for image in images:
        boxes, size = given.get(image, []), size_of(read_picture(image))
        objects = Objects.of([box for _, box in boxes], [LABELS.index(label) for label, _ in boxes])
        scenes.append(Scene(image, objects.moved(size) + unknown))
    return scenes

"""CUHK-SYSU (Xiao et al., CVPR 2017), as published."""

from pathlib import Path

import numpy as np

from reid_models.protocol import Protocol
from reid_models.scenes.matlab import corners, mat_variable, text
from reid_models.scenes.scene import Objects, Query, Scene, SceneSet, SearchTest
from tracker.errors import InputError

GALLERY_SIZES = (50, 100, 500, 1000, 2000, 4000)
DEFAULT_GALLERY_SIZE = 100
_SPLITS = Path("annotation/test/train_test")


def recognises(folder: Path) -> bool:
    return (folder / "Image/SSM").is_dir() or (folder / "annotation/Images.mat").exists()


def read_training(folder: Path) -> list[SceneSet]:
    scenes = _scenes(folder, test=False)
    with mat_variable(folder / _SPLITS / "Train.mat", "Train") as people:
        for identity, person in enumerate(people.flat):
            for name, rectangle, *_ in person[0, 0][2].flat:
                objects = scenes[text(name)].objects
                objects.identities[(objects.boxes == corners(rectangle)).all(axis=1)] = identity
    return [SceneSet(folder.resolve().name, list(scenes.values()))]


def read_test(folder: Path, protocol: Protocol) -> SearchTest:
    """Each query has a gallery of its own."""
    size = protocol.gallery_size or DEFAULT_GALLERY_SIZE
    if size not in GALLERY_SIZES:
        raise InputError(f"--gallery-size {size}: CUHK-SYSU's are {GALLERY_SIZES}")
    if protocol.other_cameras:
        raise InputError(f"{folder}: CUHK-SYSU names no cameras; leave out --other-cameras")
    scenes = _scenes(folder, test=True)
    frames = {name: number for number, name in enumerate(scenes)}
    queries = []
    with mat_variable(folder / _SPLITS / f"TestG{size}.mat", f"TestG{size}") as records:
        for record in records.flat:
            name, rectangle, *_ = record["Query"][0, 0]
            gallery = [(frames[text(entry[0])], entry[1]) for entry in record["Gallery"].flat]
            targets = {frame: corners(place)[0] for frame, place in gallery if place.size}
            searched = np.unique([frame for frame, _ in gallery]).astype(np.int32)
            queries.append(Query(frames[text(name)], corners(rectangle)[0], searched, targets))
    return SearchTest(list(scenes.values()), queries)


def _scenes(folder: Path, test: bool) -> dict[str, Scene]:
    with mat_variable(folder / "annotation/pool.mat", "pool") as pool:
        test_names = {text(name) for name in pool.flat}
    scenes = {}
    with mat_variable(folder / "annotation/Images.mat", "Img") as images:
        for stored_name, _, people in images.flat:
            if ((name := text(stored_name)) in test_names) == test:
                boxes = corners([person[0] for person in people.flat if person[0].size])
                objects = Objects.of(boxes) + Objects.unknown_except(["person"])
                scenes[name] = Scene(folder / "Image/SSM" / name, objects)
    return scenes

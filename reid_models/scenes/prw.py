"""PRW, Person Re-identification in the Wild (Zheng et al., CVPR 2017), as published."""

from pathlib import Path

import numpy as np

from reid_models.crops.label_files import read_rows
from reid_models.protocol import Protocol
from reid_models.scenes.matlab import corners, mat_variable, text
from reid_models.scenes.scene import (
    UNLABELLED,
    Objects,
    Scene,
    SceneSet,
    SearchTest,
    appearances,
    query_among,
)
from tracker.errors import InputError


def recognises(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("frame_train.mat", "frame_test.mat"))


def read_training(folder: Path) -> list[SceneSet]:
    return [SceneSet(folder.resolve().name, _scenes(folder, "train"))]


def read_test(folder: Path, protocol: Protocol) -> SearchTest:
    """Each query is searched for in every other test frame."""
    scenes = _scenes(folder, "test")
    frames = {scene.path.stem: number for number, scene in enumerate(scenes)}
    cameras = np.array([scene.camera for scene in scenes])
    seen = appearances(scenes)
    path = folder / "query_info.txt"
    queries = []
    for number, fields in read_rows(path):
        try:
            identity, x, y, width, height, name = fields
            frame, box = frames[name], corners([x, y, width, height])[0]
            places = seen.get(int(identity), {})
        except (ValueError, KeyError):
            raise InputError(
                f'{path}: line {number}: expected "identity x y w h frame", with a test frame'
            ) from None
        allowed = (cameras != cameras[frame]) | (not protocol.other_cameras)
        queries.append(query_among(frame, box, allowed, places))
    return SearchTest(scenes, queries)


def _scenes(folder: Path, part: str) -> list[Scene]:
    with mat_variable(folder / f"frame_{part}.mat", f"img_index_{part}") as listed:
        names = [text(name) for name in listed.flat]
    scenes = []
    for name in names:
        labels = folder / "annotations" / f"{name}.jpg.mat"
        with mat_variable(labels, "box_new", "anno_file", "anno_previous") as found:
            rows = found.astype(float).reshape(-1, 5)
        people = Objects.of(corners(rows[:, 1:]), identities=np.maximum(rows[:, 0], UNLABELLED))
        objects = people + Objects.unknown_except(["person"])
        scenes.append(Scene(folder / "frames" / f"{name}.jpg", objects, camera=name[:2]))
    return scenes

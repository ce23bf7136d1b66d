"""Recognises a set of scenes by what its folder holds, and joins several for training."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol as Interface

from reid_models.mot_sequences import subfolders
from reid_models.protocol import Protocol
from reid_models.scenes import cuhk_sysu, cutouts, mot_labels, prw, teacher_labels, yolo_text
from reid_models.scenes.scene import Scene, SceneSet, SearchTest
from tracker.errors import InputError


class Layout(Interface):
    def recognises(self, folder: Path) -> bool: ...

    def read_training(self, folder: Path) -> list[SceneSet]: ...

    def read_test(self, folder: Path, protocol: Protocol) -> SearchTest: ...


LAYOUTS: tuple[Layout, ...] = (prw, cuhk_sysu, teacher_labels, yolo_text, mot_labels)


@dataclass(frozen=True, slots=True)
class TrainingScenes:
    """Identities are numbered from 0 without gaps, over all the sets and cut-outs."""

    sets: Sequence[SceneSet]
    cutouts: Sequence[cutouts.Cutout]
    identities: int

    @property
    def scenes(self) -> list[Scene]:
        return [scene for each in self.sets for scene in each.scenes]


def read_training(folders: Sequence[Path]) -> TrainingScenes:
    sets: list[SceneSet] = []
    figures: list[cutouts.Cutout] = []
    identities = 0
    for place, folder in enumerate(folders):
        if folder.resolve() in [earlier.resolve() for earlier in folders[:place]]:
            raise InputError(f"{folder}: is named twice in --data")
        if cutouts.recognises(folder) and not any(each.recognises(folder) for each in LAYOUTS):
            found = cutouts.read_cutouts(folder, identities)
            figures, identities = figures + found, identities + len(found)
            continue
        layout, root = _layout_of(folder)
        if not (filled := [each for each in layout.read_training(root) if each.scenes]):
            raise InputError(f"{folder}: has no labelled frames to train on")
        for each in filled:
            numbered, identities = each.numbered_from(identities)
            sets.append(numbered)
    data = TrainingScenes(sets, figures, identities)
    if not any(len(scene.objects.sure) for scene in data.scenes):
        raise InputError(f"{folders[0]}: no scene in --data has a box of a person or vehicle")
    # Decoded now, so that a bad picture is named before training, not hours into it.
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda scene: scene.read().shape, data.scenes))
        list(pool.map(lambda each: [cutouts.read_figure(v).shape for v in each.views], figures))
    return data


def read_test(folder: Path, protocol: Protocol) -> SearchTest:
    layout, root = _layout_of(folder)
    if protocol.gallery_size and layout is not cuhk_sysu:
        raise InputError(f"{folder}: has one gallery only; leave out --gallery-size")
    test = layout.read_test(root, protocol)
    if not any(len(scene.objects.sure) for scene in test.scenes):
        raise InputError(f"{folder}: has no box of a person or vehicle to score against")
    return test


def _layout_of(folder: Path) -> tuple[Layout, Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    inside = subfolders(folder)
    unpacked = inside if len(inside) == 1 else []  # an archive makes a folder of its own
    for root in (folder, *unpacked):
        for layout in LAYOUTS:
            if layout.recognises(root):
                return layout, root
    raise InputError(
        f"{folder}: no labelled frames; expected PRW, CUHK-SYSU, MOTChallenge or YOLO labels, or "
        "the output of python -m reid_models.label"
    )

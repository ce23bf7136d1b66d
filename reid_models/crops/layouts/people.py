"""Market-1501 and its renamed forms, CUHK03-NP and MSMT17, as published."""

import re
from pathlib import Path

from reid_models.crops.crop import Crop, CropSet
from reid_models.crops.label_files import (
    read_json,
    read_numbered_names,
    read_plain_pickle,
    reading,
)
from tracker.errors import InputError
from tracker.sources.folder import list_images

JUNK = -1
_IDENTITY_AND_CAMERA = re.compile(r"(-?\d+)_c?(\d+)")


def named_crop(path: Path) -> Crop:
    """From a name that starts with identity and camera: 0117_c1s1_..., or 00000202_0004_...."""
    name = _IDENTITY_AND_CAMERA.match(path.name)
    if not name:
        raise InputError(f"{path}: expected a name that starts IDENTITY_cCAMERA, as in 0117_c1")
    return Crop(path, int(name[1]), int(name[2]))


def named_crops(folder: Path) -> list[Crop]:
    """Without junk. Market's distractors, identity 0, stay as wrong answers."""
    crops = map(named_crop, list_images(folder) if folder.is_dir() else [])
    return [crop for crop in crops if crop.identity != JUNK]


def read_market(folder: Path) -> CropSet:
    parts = ("bounding_box_train", "query", "bounding_box_test")
    return CropSet.of("Market-1501 or CUHK03-NP", *(named_crops(folder / name) for name in parts))


def read_renamed_market(folder: Path) -> CropSet:
    """A flat `images/`, split by JSON files."""
    images = folder / "images"
    with reading(folder / "meta.json", "identities[identity][camera] to list file names"):
        listed = [
            Crop(images / name, identity, camera)
            for identity, cameras in enumerate(read_json(folder / "meta.json")["identities"])
            for camera, names in enumerate(cameras)
            for name in names
        ]
    with reading(folder / "splits.json", "a list whose first entry has trainval"):
        split = read_json(folder / "splits.json")[0]
        trained = set(split["trainval"])
    train = [crop for crop in listed if crop.identity in trained]
    if (folder / "test.json").exists():
        with reading(folder / "test.json", "a list whose first entry has query and gallery"):
            test = read_json(folder / "test.json")[0]
            queries, gallery = (
                [Crop(images / name, int(who), int(camera)) for name, who, camera in test[part]]
                for part in ("query", "gallery")
            )
        return CropSet.of("renamed Market-1501", train, queries, gallery)
    # Open-ReID names only the identities of each part, and one image may be in both.
    with reading(folder / "splits.json", "query and gallery identities, or a test.json beside it"):
        asked, shown = set(split["query"]), set(split["gallery"])
    queries = [crop for crop in listed if crop.identity in asked]
    gallery = [crop for crop in listed if crop.identity in shown]
    return CropSet.of("renamed Market-1501 (Open-ReID)", train, queries, gallery)


def read_partitioned_market(folder: Path) -> CropSet:
    """A flat `images/`, split by `partitions.pkl`."""

    def crop(name: str | bytes) -> Crop:
        return named_crop(folder / "images" / (name.decode() if isinstance(name, bytes) else name))

    path = folder / "partitions.pkl"
    with reading(path, "trainval_im_names, test_im_names and test_marks"):
        parts = read_plain_pickle(path)
        test = list(zip(map(crop, parts["test_im_names"]), parts["test_marks"], strict=True))
        train = [crop(name) for name in parts["trainval_im_names"]]
    # Mark 2 is the extra crops of the multi-query protocol.
    queries, gallery = ([each for each, mark in test if mark == part] for part in (0, 1))
    return CropSet.of("renamed Market-1501", train, queries, gallery)


def read_msmt17(folder: Path) -> CropSet:
    def listed(part: str, images: str) -> list[Crop]:
        path, second_version = folder / f"list_{part}.txt", folder / f"mask_{images}_v2"
        root = second_version if second_version.is_dir() else folder / images
        with reading(path, "the camera as the third field of each name"):
            return [
                Crop(root / name, identity, int(name.rpartition("/")[2].split("_")[2]))
                for name, identity in read_numbered_names(path)
            ]

    train = listed("train", "train") + listed("val", "train")
    return CropSet.of("MSMT17", train, listed("query", "test"), listed("gallery", "test"))

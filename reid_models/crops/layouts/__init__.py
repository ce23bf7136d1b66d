"""Recognises a data set by what its folder holds."""

from collections.abc import Callable
from pathlib import Path

from reid_models.crops.crop import CropSet
from reid_models.crops.layouts import people, vehicles
from reid_models.crops.layouts.identity_folders import read_identity_folders
from reid_models.crops.layouts.tracks import has_tracks, read_tracks
from reid_models.mot_sequences import subfolders
from tracker.errors import InputError

PUBLISHED: dict[str, Callable[[Path], CropSet]] = {
    "bounding_box_train": people.read_market,
    "bounding_box_test": people.read_market,
    "partitions.pkl": people.read_partitioned_market,
    "splits.json": people.read_renamed_market,
    "list_query.txt": people.read_msmt17,
    "image_train": vehicles.read_veri,
    "image_query": vehicles.read_veri,
    "train_test_split": vehicles.read_vehicleid,
}
"""A file or folder that gives a layout away, and that layout's reader."""
WHOLE_FRAMES = ("query_info.txt", "Image/SSM")


def read_crop_set(folder: Path, gallery_size: int | None = None) -> CropSet:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    if any((folder / name).exists() for name in WHOLE_FRAMES):
        raise InputError(f"{folder}: holds whole frames for person search, which only OIM reads")
    reader = _published_reader(folder)
    if not reader and (inside := [path for path in subfolders(folder) if _published_reader(path)]):
        if len(subfolders(folder)) > 1:
            raise InputError(
                f"{folder}: is not one data set; choose {' or '.join(map(str, inside))}"
            )
        return read_crop_set(inside[0], gallery_size)
    if gallery_size:
        if reader is not vehicles.read_vehicleid:
            raise InputError(f"{folder}: has one gallery only; leave out --gallery-size")
        return vehicles.read_vehicleid(folder, gallery_size)
    crops = (reader or (read_tracks if has_tracks(folder) else read_identity_folders))(folder)
    if not (crops.train or crops.test):
        raise InputError(
            f"{folder}: no labelled pictures; expected Market-1501, CUHK03-NP, MSMT17, VeRi-776, "
            "VehicleID, a folder per identity, or video with MOTChallenge labels"
        )
    if not reader and (folder / "images").is_dir() and len(subfolders(folder)) == 1:
        raise InputError(f"{folder}: images/ needs its split files: splits.json or partitions.pkl")
    return crops


def _published_reader(folder: Path) -> Callable[[Path], CropSet] | None:
    return next((read for name, read in PUBLISHED.items() if (folder / name).exists()), None)

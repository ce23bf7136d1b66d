"""Lay out public data sets as folders per identity, for the table and the built-in embedders.

docs/cards/ says where the pictures come from.
"""

import argparse
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from benchmarks.methods.traffic_tracklets import tracklets
from reid_models.crops.augment import Augmentation, augment
from reid_models.crops.crop import read_picture
from tracker.errors import InputError, run_command

HELD_OUT_CARS = 60
LONGEST_SIDE, MARGIN = 160, 0.05
COLOURED_LEVELS, PALE_LEVEL = 20, 140
# Sixteen azimuths, from the front round to the front again.
HALF_TURN = ["front", *["front-side"] * 3, "side", *["rear-side"] * 3, "rear"]
AZIMUTHS = [*HALF_TURN, *HALF_TURN[-2:0:-1]]


def cut_out(photo: Path, mask_path: Path) -> np.ndarray:
    """The car, tightly cropped, with its mask as the alpha channel."""
    mask = np.array(PIL.Image.open(mask_path).convert("L").reduce(4))
    with PIL.Image.open(photo) as opened:
        opened.draft("RGB", mask.shape[::-1])  # Decodes at a fraction of the size and cost.
        picture = np.array(opened.resize(mask.shape[::-1]))[..., ::-1].copy()
    picture[mask == 0] = 128  # Leaves nothing of the studio, even under the transparent part.
    x, y, width, height = cv2.boundingRect(mask)
    dx, dy = round(MARGIN * width), round(MARGIN * height)
    car = np.dstack([picture, mask])[
        max(y - dy, 0) : y + height + dy, max(x - dx, 0) : x + width + dx
    ]
    scale = LONGEST_SIDE / max(car.shape)
    return cv2.resize(car, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def prepare_carvana(source: Path, backdrops: Path, output: Path) -> None:
    """Training cars stay cut-outs. Each test picture gets its own backdrop and light, for good."""
    photos = sorted(source.glob("*_images/*.jpg"), key=lambda path: path.name)
    masks = {path.name.removesuffix("_mask.gif"): path for path in source.glob("*_masks/*.gif")}
    if not photos:
        raise InputError(f"{source}: expected train_images/ and train_masks/")
    rng = np.random.default_rng(0)
    held_out = set(rng.permutation(sorted({p.stem[:-3] for p in photos}))[:HELD_OUT_CARS])
    scene = Augmentation(flip=0, shift=0.03, zoom=0.05, light=0.3, cast=0.08, backdrops=backdrops)
    labels = []
    for photo in photos:
        car, azimuth = photo.stem.split("_")
        picture = cut_out(photo, masks[photo.stem])
        path = Path("test" if car in held_out else "train", car, f"{azimuth}.png")
        if car in held_out:
            picture = augment(picture, picture.shape[:2], scene, rng)
        _write(output / path, picture)
        labels.append(f"{path.as_posix()},{AZIMUTHS[int(azimuth) - 1]}\n")
    (output / "viewpoints.csv").write_text("".join(labels))


def prepare_repainted(source: Path, output: Path) -> None:
    """From Carvana's prepared folder: its training cars in other colours, as new vehicles.

    Nearly all are grey, black or white, and teach little about colour.
    """
    rng, labels = np.random.default_rng(0), []
    for car in sorted((source / "train").iterdir()):
        views = {path.name: read_picture(path, alpha=True) for path in _pictures(car, "*.png")}
        side = views["05.png"]
        paint = np.median(side[side[..., 3] > 127][:, :3], axis=0)
        mixings = []
        if np.ptp(paint) > COLOURED_LEVELS:
            mixings = [np.roll(np.eye(3), turn, axis=0) for turn in (1, 2)]
        elif paint.min() > PALE_LEVEL and rng.random() < 0.7:
            mixings = [np.diag(rng.permutation([1, *rng.uniform((0.1, 0.1), (0.4, 0.9))]))]
        for number, mixing in enumerate(mixings):
            for name, view in views.items():
                path = Path("train", f"{car.name}-{number}", name)
                repainted = np.dstack([cv2.transform(view[..., :3], mixing), view[..., 3]])
                _write(output / path, repainted)
                labels.append(f"{path.as_posix()},{AZIMUTHS[int(path.stem) - 1]}\n")
    (output / "viewpoints.csv").write_text("".join(labels))


def prepare_traffic(source: Path, output: Path) -> None:
    """From videos in train/ and test/. The two halves of a tracklet stand in for two cameras."""
    for video in _pictures(source, "t*/*.*"):
        for number, crops in enumerate(tracklets(video)):
            vehicle = output / video.parent.name / f"{video.stem}-{number}"
            for step, crop in enumerate(crops):
                _write(vehicle / f"{step}_c{1 + 2 * step // len(crops)}.png", crop)


def prepare_cuhk03(source: Path, output: Path) -> None:
    """From train/ and val/ of IDENTITY_SLOT.jpg. Slots 0 to 4 are the first camera."""
    if not (source / "train").is_dir():
        raise InputError(f"{source}: expected train/ and val/")
    for part, name in {"train": "train", "val": "test"}.items():
        for path in (source / part).glob("*.jpg"):
            identity, slot = path.stem.split("_")
            _copy(path, output / name / f"{part}{identity}" / f"{slot}_c{int(slot) // 5 + 1}.jpg")


def prepare_cuhk01(source: Path, output: Path) -> None:
    """From 0001003.png, the third picture of person 1. The first two are the first camera."""
    for path in _pictures(source, "*.png"):
        identity, slot = path.stem[:4], int(path.stem[4:])
        _copy(path, output / "train" / identity / f"{slot}_c{(slot + 1) // 2}.png")


def prepare_two_cameras(source: Path, output: Path) -> None:
    """From lists of names like car_0001_cam2.jpg. Its val and test vehicles are both held out."""
    labels = []
    for part, folder in {"train": "train", "val": "train", "test": "test"}.items():
        listed = set(re.findall(r"\w+\.jpg", (source / f"{part}.txt").read_text()))
        for path in _pictures(source / "images" / folder, "*.jpg"):
            if path.name in listed:
                vehicle = f"{folder}_{path.stem.rpartition('_')[0]}"
                place = Path("train" if part == "train" else "test", vehicle, path.name)
                _copy(path, output / place)
                labels.append(f"{place.as_posix()},rear\n")
    (output / "viewpoints.csv").write_text("".join(labels))


def _pictures(folder: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(folder.glob(pattern))):
        raise InputError(f"{folder}: has no {pattern}")
    return paths


def _write(path: Path, picture: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(path, picture)


def _copy(path: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    copied = {
        "cuhk03": prepare_cuhk03,
        "cuhk01": prepare_cuhk01,
        "two_cameras": prepare_two_cameras,
        "repainted": prepare_repainted,
        "traffic": prepare_traffic,
    }
    parser.add_argument("set", choices=["carvana", *copied])
    parser.add_argument("source", type=Path)
    parser.add_argument("--test-backdrops", type=Path, help="photos that training will not use")
    parser.add_argument("--data", type=Path, default=Path("data"))
    options = parser.parse_args()
    output = options.data / f"{options.set}_identities"
    if output.exists():
        raise InputError(f"{output}: already exists")
    if options.set == "carvana":
        prepare_carvana(options.source, options.test_backdrops, output)
    else:
        copied[options.set](options.source, output)


if __name__ == "__main__":
    run_command(main)

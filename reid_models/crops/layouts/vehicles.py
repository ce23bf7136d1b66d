"""VeRi-776 and VehicleID, as published."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from reid_models.crops.crop import UNKNOWN, Crop, CropSet, Split, by_identity
from reid_models.crops.label_files import read_numbered_names, reading
from reid_models.crops.layouts.people import named_crops

VEHICLEID_DRAWS = 10


def read_veri(folder: Path) -> CropSet:
    train, queries, gallery = (
        named_crops(folder / f"image_{n}") for n in ("train", "query", "test")
    )
    path = folder / "train_label.xml"
    if path.exists():
        with reading(path, "items with imageName, colorID and typeID"):
            # The file declares gb2312, which the XML parser cannot decode by itself.
            root = ElementTree.fromstring(path.read_text(encoding="gb18030"))
            labels = {
                item.attrib["imageName"]: (int(item.attrib["colorID"]), int(item.attrib["typeID"]))
                for item in root.iter("Item")
            }
        for index, crop in enumerate(train):
            colour, kind = labels.get(crop.path.name, (UNKNOWN, UNKNOWN))
            train[index] = replace(crop, colour=colour, kind=kind)
    return CropSet.of("VeRi-776", train, queries, gallery)


def read_vehicleid(folder: Path, gallery_size: int = 800) -> CropSet:
    """Each draw puts one random image of every vehicle in the gallery; the rest are queries."""
    colours, models = (
        dict(read_numbered_names(path)) if path.exists() else {}
        for path in (folder / "attribute/color_attr.txt", folder / "attribute/model_attr.txt")
    )
    train, test = (
        [
            Crop(
                folder / "image" / f"{name}.jpg",
                vehicle,
                colour=colours.get(str(vehicle), UNKNOWN),
                kind=models.get(str(vehicle), UNKNOWN),
            )
            for name, vehicle in read_numbered_names(folder / "train_test_split" / listing)
        ]
        for listing in ("train_list.txt", f"test_list_{gallery_size}.txt")
    )
    rng = np.random.default_rng(0)
    vehicles = by_identity(test).values()
    galleries = [np.array([rng.choice(own) for own in vehicles]) for _ in range(VEHICLEID_DRAWS)]
    splits = [Split(np.setdiff1d(np.arange(len(test)), shown), shown) for shown in galleries]
    return CropSet(f"VehicleID {gallery_size}", train, test, splits)

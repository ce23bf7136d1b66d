"""Tiny drawn data sets, and every built-in crop recipe shrunk to fit them."""

import cv2
import numpy as np

from reid_models.crops.viewpoints import VIEWPOINTS
from reid_models.methods import method_named
from reid_models.recipe_file import BUILT_IN, load_recipe
from tracker.yaml_file import read_yaml

TRUNK = "model.backbone={name: test_resnet, pretrained: false}"
FEW = ["data.size=[96, 64]", "data.batch=8"]
SHRUNK = {
    "pcb": [TRUNK, *FEW, "model.width=8", "model.stripes=3"],
    "rrid": [TRUNK, *FEW, "model.width=8", "model.scales=[3, 2]"],
    "sggnn": [TRUNK, *FEW],
    "sggnn_frozen": ["model.shortlist=10"],
    "vami": [
        "model.backbone=null",
        "model.width=8",
        "model.descriptor_width=16",
        "model.residual_blocks=1",
        "data.size=[64, 64]",
        "data.batch=8",
        "data.vehicles=3",
    ],
    "fpnn": [
        "data.size=[22, 16]",
        "data.batch=8",
        "data.positives_per_epoch=4",
        "data.negatives_per_positive=3",
        "data.negative_pool=60",
    ],
}


def toy_recipe(name, *overrides, steps=2):
    """Every stage that the built-in recipe runs, for a few steps."""
    values = read_yaml(BUILT_IN / f"{name}.yaml")
    lengths = [
        f"stages.{stage}.steps={steps}"
        for stage, schedule in values["stages"].items()
        if "0" not in (schedule.get("steps"), schedule.get("epochs"))
    ]
    return load_recipe(name, [*SHRUNK[values["method"]], "workers=0", *lengths, *overrides])


def untrained(name, *overrides, identities=7, **sizes):
    recipe = toy_recipe(name, *overrides)
    return method_named(recipe.method)(recipe, {"identities": identities, **sizes}, False)


def save_picture(path, identity=0, shot=0):
    """Three bands in the identity's own colours, under the shot's own noise."""
    bands = np.random.default_rng(abs(identity)).integers(30, 226, (3, 1, 3)).repeat(8, axis=0)
    noise = np.random.default_rng((abs(identity), shot)).integers(-25, 26, (24, 12, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, (bands + noise).astype(np.uint8))[1].tobytes())
    return path


def make_market(folder, trained=6, tested=4, shots=5):
    """Market-1501's layout, with a viewpoint for every picture."""
    labels = []
    for identity in range(1, trained + tested + 1):
        for shot in range(shots):
            tested_part = "bounding_box_test" if shot else "query"
            part = "bounding_box_train" if identity <= trained else tested_part
            name = f"{identity:04}_c{shot % 2 + 1}s1_{shot:06}_00.jpg"
            save_picture(folder / part / name, identity, shot)
            labels.append(f"{name},{VIEWPOINTS[shot % 5]}\n")
    (folder / "viewpoints.csv").write_text("".join(labels))
    return folder


def changed_weights(before, after):
    return {name for name, value in after.items() if not value.equal(before[name])}

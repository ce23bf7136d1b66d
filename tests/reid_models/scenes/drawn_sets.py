"""Tiny data sets in the published layouts. A person is a bar of their own colour."""

import cv2
import numpy as np
from scipy.io import savemat

from reid_models.scenes.label_file import LABEL_FILE, LabelledBox, LabelledImage, append_label
from tracker.inference.detector import Detections

WIDTH, HEIGHT = 160, 96
COLOURS = {-2: (255, 255, 255), 1: (0, 0, 255), 2: (0, 255, 0), 3: (255, 0, 0), 9: (0, 255, 255)}
SLOTS = [(10, 20, 24, 60), (60, 16, 26, 64), (120, 24, 24, 56)]


def frame_of(people):
    image = np.full((HEIGHT, WIDTH, 3), 60, np.uint8)
    for who, (x, y, width, height) in zip(people, SLOTS, strict=False):
        image[y : y + height, x : x + width] = COLOURS[who]
    return image


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), image)


def corners(slot):
    x, y, width, height = SLOTS[slot]
    return [x, y, x + width, y + height]


def cells(values):
    array = np.empty((len(values), 1), object)
    for row, value in enumerate(values):
        array[row, 0] = value
    return array


def structs(fields, rows):
    array = np.empty((1, len(rows)), [(field, object) for field in fields.split()])
    for column, row in enumerate(rows):
        array[0, column] = row
    return array


def write_prw(folder):
    parts = {
        "train": {"c1s1_01": [9, 3, -2], "c2s1_02": [3, 9], "c2s1_03": [9], "c1s1_04": [-2, 3]},
        "test": {"c1s1_11": [1, 2], "c1s1_12": [2, -2, 1], "c2s1_13": [-2, 1], "c2s1_14": [2]},
    }
    (folder / "annotations").mkdir(parents=True)
    for part, frames in parts.items():
        savemat(folder / f"frame_{part}.mat", {f"img_index_{part}": cells(list(frames))})
        keys = ["box_new", "anno_file", "anno_previous", "box_new"]
        for (name, people), key in zip(frames.items(), keys, strict=True):
            save(folder / "frames" / f"{name}.jpg", frame_of(people))
            rows = [(who, *slot) for who, slot in zip(people, SLOTS, strict=False)]
            savemat(folder / "annotations" / f"{name}.jpg.mat", {key: np.array(rows, float)})
    (folder / "query_info.txt").write_bytes(b"1 10.0 20 24 60 c1s1_11\r\n2 10 20 24 60 c2s1_14\r\n")
    return folder


def write_cuhk_sysu(folder):
    frames = {"s1.jpg": [9, -2], "s2.jpg": [3, 9], "s3.jpg": [1], "s4.jpg": [2, 1], "s5.jpg": [2]}
    splits = folder / "annotation/test/train_test"
    splits.mkdir(parents=True)

    def place(slot):
        return np.array([SLOTS[slot]], np.uint8)

    images = []
    for name, people in frames.items():
        save(folder / "Image/SSM" / name, frame_of(people))
        boxes = [(place(slot), 0) for slot in range(len(people))]
        boxes.append((np.array([[5, 5, 0, 0]], np.uint8), 0))
        images.append((name, len(boxes), structs("idlocate ishard", boxes)))
    savemat(folder / "annotation/Images.mat", {"Img": structs("imname nAppear box", images)})
    savemat(folder / "annotation/pool.mat", {"pool": cells(["s3.jpg", "s4.jpg", "s5.jpg"])})
    fields = "imname idlocate ishard"
    seen = [[("s1.jpg", place(0), 0), ("s2.jpg", place(1), 0)], [("s2.jpg", place(0), 0)]]
    people = [structs("idname nAppear scene", [("p", len(s), structs(fields, s))]) for s in seen]
    savemat(splits / "Train.mat", {"Train": cells(people)})
    query = structs(f"{fields} idname", [("s3.jpg", place(0), 0, "p")])
    gallery = structs(fields, [("s4.jpg", place(1), 0), ("s5.jpg", np.empty((1, 0)), 0)])
    savemat(splits / "TestG100.mat", {"TestG100": structs("Query Gallery", [(query, gallery)])})
    return folder


def write_site(folder, cameras=("gate", "lobby")):
    """Frame folders with MOTChallenge labels. The second camera sees people in other places."""
    (folder / "truth").mkdir(parents=True)
    for camera, people in zip(cameras, ([1, 2], [3, 1, 2]), strict=False):
        lines = []
        for frame in range(1, 5):
            save(folder / camera / f"{frame}.png", frame_of(people))
            for who, slot in zip(people, SLOTS, strict=False):
                lines.append(",".join(map(str, (frame, who, *slot, 1, -1, -1, -1))))
        (folder / "truth" / f"{camera}.txt").write_text("\n".join(lines))
    return folder


def write_labelled(folder):
    """Four stills, the last one empty, and a clip of four frames."""
    for number, people in enumerate([[1, 2], [3], [9, 1, 2], [], *[[2, 3]] * 4]):
        save(folder / f"{number}.png", frame_of(people))
        boxes = [LabelledBox(*corners(slot), "person", 0.99) for slot in range(len(people))]
        clip = {"clip": "walk.mp4", "seconds": number / 3} if number > 3 else {}
        record = LabelledImage(
            image=f"{number}.png", width=WIDTH, height=HEIGHT, teacher=boxes, **clip
        )
        append_label(folder / LABEL_FILE, record)
    return folder


def write_cutouts(folder):
    figure = np.zeros((60, 30, 4), np.uint8)
    figure[5:55, 5:25] = (255, 0, 255, 255)
    for name in ("person/a.png", "vehicle/van/front.png", "vehicle/van/rear.png"):
        save(folder / name, figure)
    return folder


def detections(boxes, scores=None, vectors=None, label=0):
    count = len(boxes)
    return Detections(
        np.array(boxes, float).reshape(count, 4),
        np.array([0.9] * count if scores is None else scores),
        np.full(count, label),
        None if vectors is None else np.array(vectors, float),
    )

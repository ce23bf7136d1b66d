"""Films the script: a video for each camera, cams.yaml, and the ground truth."""

from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import yaml

from tracker.boxes import sides
from tracker.demo.painting import paint
from tracker.demo.script import CAST, FPS, LINKS, SECONDS, VIEWS, View
from tracker.demo.street import Street
from tracker.inference.metadata import LABELS, Label
from tracker.outputs.h264 import H264File

LEAST_IN_VIEW = 0.15
"""The share of a figure's box that must be in the frame, for it to be in the truth."""


def truth_folder(site: Path, label: Label) -> Path:
    return site / "truth" / label


def write_site(folder: Path, seconds: float = SECONDS) -> Path:
    """Returns the path of its cams.yaml."""
    street = Street(np.random.default_rng(0))
    for label in LABELS:
        truth_folder(folder, label).mkdir(parents=True, exist_ok=True)
    for view in VIEWS:
        _film(view, street, folder, round(seconds * FPS))
    cameras = [
        {"name": view.name, "source": f"{view.name}.mp4"}
        | ({"homography": view.lens.homography.tolist()} if view.calibrated else {})
        for view in VIEWS
    ]
    links = [{"from": a, "to": b, "seconds": list(trip)} for a, b, trip in LINKS]
    settings = {"cameras": cameras, "links": links}
    path = folder / "cams.yaml"
    path.write_text(yaml.safe_dump(settings, default_flow_style=None, sort_keys=False))
    return path


def _film(view: View, street: Street, folder: Path, frames: int) -> None:
    empty = street.seen_by(view.lens)
    lines: dict[Label, list[str]] = {label: [] for label in LABELS}
    with closing(H264File(folder / f"{view.name}.mp4", view.lens.size, FPS)) as video:
        for frame in range(frames):
            picture = empty.copy()
            cast = [(actor.figure, actor.pose(frame / FPS)) for actor in CAST]
            for seen in paint(picture, view.lens, cast):
                if seen.in_view >= LEAST_IN_VIEW:
                    box = ",".join(f"{value:.1f}" for value in (*seen.box[:2], *sides(seen.box)))
                    lines[CAST[seen.number].figure.label].append(
                        f"{frame + 1},{seen.number + 1},{box},1,1,{seen.unhidden:.2f}\n"
                    )
            cv2.transform(picture, np.diag(view.gain), picture)
            video.write(picture, frame / FPS)
    for label, own in lines.items():
        (truth_folder(folder, label) / f"{view.name}.txt").write_text("".join(own))

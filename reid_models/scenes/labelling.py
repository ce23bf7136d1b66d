"""Runs a teacher over folders of images and videos, and can be stopped at any time."""

import logging
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from reid_models.crops.crop import read_picture
from reid_models.scenes import yolo_text
from reid_models.scenes.images import files_in
from reid_models.scenes.label_file import (
    LABEL_FILE,
    LabelledBox,
    LabelledImage,
    append_label,
    resume_labels,
)
from reid_models.scenes.video import sampled_frames, save_frame
from tracker.errors import InputError
from tracker.inference.metadata import Label
from tracker.sources.listing import IMAGE_SUFFIXES, VIDEO_SUFFIXES

log = logging.getLogger(__name__)

Labeller = Callable[[np.ndarray], list[LabelledBox]]


class SetToLabel:
    """One folder or file. Its labels, and the frames taken from its videos, go to `output`."""

    def __init__(
        self, source: Path, output: Path, fps: float, renames: Mapping[str, Label]
    ) -> None:
        if not source.exists():
            raise InputError(f"{source}: no such file or folder")
        self.source, self.output, self.fps = source.resolve(), output.resolve(), fps
        folder = self.source if source.is_dir() else self.source.parent
        found = files_in(self.source, IMAGE_SUFFIXES | VIDEO_SUFFIXES)
        # A hash orders them: mixed, and the same after files are added.
        self.files = sorted(
            (path for path in found if not _is_sampled_frame(path)),
            key=lambda path: zlib.crc32(os.fsencode(path.relative_to(folder))),
        )
        if not self.files:
            raise InputError(f"{source}: holds no images or videos")
        self._given = yolo_text.given_boxes(folder, self.files, renames)
        self.files_done = 0
        self.unreadable: list[Path] = []

    def label(self, teacher: Labeller) -> Iterator[LabelledImage]:
        """Labels and saves one more image each time that it is advanced."""
        label_file = self.output / LABEL_FILE
        done = {record.image for record in resume_labels(label_file)}
        for path in self.files:
            try:
                for name, image, clip, seconds in self._images_in(path, done):
                    height, width = image.shape[:2]
                    record = LabelledImage(
                        image=name,
                        width=width,
                        height=height,
                        teacher=teacher(image),
                        given=[
                            LabelledBox.rounded(box * ([width, height] * 2), label)
                            for label, box in self._given.get(path, [])
                        ],
                        clip=clip,
                        seconds=round(seconds, 3),
                    )
                    append_label(label_file, record)
                    yield record
            except InputError as error:
                log.warning("%s; skipped", error)
                self.unreadable.append(path)
            self.files_done += 1

    def _images_in(
        self, path: Path, done: set[str]
    ) -> Iterator[tuple[str, np.ndarray, str | None, float]]:
        name = Path(os.path.relpath(path, self.output)).as_posix()
        if path.suffix.lower() in IMAGE_SUFFIXES:
            if name not in done:
                yield name, read_picture(path), None, 0.0
            return
        folder = f"frames/{path.stem}-{zlib.crc32(os.fsencode(name)):08x}"
        for frame in sampled_frames(path, self.fps):
            saved = f"{folder}/{frame.number:06d}.jpg"
            if saved not in done and (image := frame.image()) is not None:
                save_frame(image, self.output / saved)
                yield saved, image, name, frame.seconds


def _is_sampled_frame(path: Path) -> bool:
    """An earlier run's output may lie inside the folder to label."""
    return path.match("frames/*-????????/*.jpg") and (path.parents[2] / LABEL_FILE).exists()


def plan_sets(
    sources: Sequence[Path], output: Path, fps: float, renames: Mapping[str, Label]
) -> list[SetToLabel]:
    """Checks every source, and the boxes that it comes with, before anything is written."""
    named: dict[str, Path] = {}
    for source in dict.fromkeys(sources):
        if (other := named.setdefault(source.resolve().name, source)) != source:
            raise InputError(f"{source}: has the same name as {other}; give the folder above them")
    return [SetToLabel(source, output / name, fps, renames) for name, source in named.items()]


def label_in_turn(sets: Sequence[SetToLabel], teacher: Labeller) -> Iterator[LabelledImage]:
    """One image from each set in turn, so that a run stopped early has seen them all."""
    running = [each.label(teacher) for each in sets]
    while running:
        for labels in list(running):
            record = next(labels, None)
            if record is None:
                running.remove(labels)
            else:
                yield record

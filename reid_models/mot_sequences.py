"""Finds video or frames with MOTChallenge labels, and walks through them."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.boxes import Floats, Image
from tracker.errors import InputError
from tracker.evaluation.mot_text import FRAME
from tracker.sources.listing import VIDEO_SUFFIXES
from tracker.sources.opening import open_source


@dataclass(frozen=True, slots=True)
class LabelledSequence:
    source: Path
    """A video file or a folder of frames."""
    labels: Path
    site: Path
    """Sequences with the same site share their identity numbers."""

    def frames(self, rows: Floats) -> Iterator[tuple[Image, Floats]]:
        """Each frame that one of the MOT `rows` names, with its rows."""
        wanted = set(rows[:, FRAME].astype(int).tolist())
        last, reached = max(wanted, default=0), 0
        with closing(open_source(self.source)) as source:
            for frame in source.frames():
                reached = frame.number
                if frame.number in wanted and (image := frame.image()) is not None:
                    wanted.remove(frame.number)
                    yield image, rows[np.flatnonzero(rows[:, FRAME] == frame.number)]
                if reached >= last:
                    break
        if wanted:
            cause = f"has only {reached}" if min(wanted) > reached else "cannot decode it"
            raise InputError(
                f"{self.labels}: labels frame {min(wanted)}, but {self.source} {cause}"
            )


def find_sequences(folder: Path) -> list[LabelledSequence]:
    """The sequences in a folder or its subfolders, laid out in one of three ways.

    - `gt/gt.txt` beside `img1/` or one video: a MOTChallenge sequence.
    - `NAME.txt` beside a video or folder `NAME`: each has its own identities.
    - `truth/NAME.txt`, likewise: the cameras of one site, which share identities.
    """
    return _directly_in(folder) or [
        sequence for child in subfolders(folder) for sequence in _directly_in(child)
    ]


def subfolders(folder: Path) -> list[Path]:
    """Without those that operating systems and archivers leave behind."""
    folders = (path for path in folder.iterdir() if path.is_dir())
    return sorted(path for path in folders if not path.name.startswith((".", "__MACOSX", "@eaDir")))


def _directly_in(folder: Path) -> list[LabelledSequence]:
    videos = {p.stem: p for p in folder.iterdir() if p.suffix.lower() in VIDEO_SUFFIXES}
    labels = folder / "gt" / "gt.txt"
    if labels.is_file():
        source = next(iter(videos.values())) if len(videos) == 1 else folder
        return [LabelledSequence(source, labels, folder)]
    sources = {path.name: path for path in subfolders(folder)} | videos
    shared = sorted(folder.glob("truth/[!.]*.txt"))
    for labels in shared:
        if labels.stem not in sources:
            raise InputError(f"{labels}: no video or folder of frames {labels.stem} in {folder}")
    return [LabelledSequence(sources[path.stem], path, folder) for path in shared] or [
        LabelledSequence(sources[path.stem], path, path)
        for path in sorted(folder.glob("*.txt"))
        if path.stem in sources
    ]

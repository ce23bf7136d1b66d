"""A run's folder: what is in it, and the rule that an earlier run is never lost by accident."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

from tracker.errors import InputError
from tracker.inference.metadata import LABELS

Stage = Literal["final", "live"]
STAGES: dict[Stage, str] = {"final": "mot", "live": "mot-live"}
_UNSAFE = re.compile(
    r'[/\\:*?"<>|%]|^\.|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).', re.IGNORECASE
)


def file_stem(camera: str) -> str:
    """A camera's name, percent-encoded where some system would not take it as a plain file name."""
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", camera)


@dataclass(frozen=True, slots=True)
class RunFolder:
    path: Path

    @property
    def store(self) -> Path:
        return self.path / "tracks.db"

    @property
    def summary(self) -> Path:
        return self.path / "summary.json"

    @property
    def video(self) -> Path:
        return self.path / "mosaic.mp4"

    def mot(self, stage: Stage, label: str) -> Path:
        return self.path / STAGES[stage] / label

    def recording(self, camera: int) -> Path:
        """Where a live camera's pictures wait until the mosaic is drawn."""
        return self.path / f".recording-{camera}.mkv"

    def contents(self) -> list[Path]:
        """The files that a run has written here. Nothing else is ever removed."""
        texts = [self.mot(stage, label).glob("*.txt") for stage in STAGES for label in LABELS]
        named = [self.summary, self.video, self.store]
        named += [Path(f"{self.store}-{part}") for part in ("wal", "shm", "journal")]
        return [
            *(path for path in named if path.exists() or path.is_symlink()),
            *self.path.glob(".recording-*.mkv"),
            *(path for found in texts for path in found),
        ]


def check_folder(path: Path | None, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder in which a run would destroy something."""
    if path is None:
        return
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: not a folder")
    earlier = RunFolder(path).contents()
    if needed := {file.resolve() for file in earlier} & {file.resolve() for file in inputs}:
        raise InputError(f"{needed.pop()}: this input would be overwritten; choose another output")
    if earlier and not overwrite:
        raise InputError(f"{path}: holds an earlier run; choose another folder, or add --overwrite")


def claim_folder(path: Path | None, overwrite: bool) -> RunFolder:
    """An empty place for a run: `path`, or a new folder under runs/."""
    check_folder(path, overwrite)
    try:
        folder = RunFolder(path or _new_folder())
        folder.path.mkdir(parents=True, exist_ok=True)
        for earlier in folder.contents():
            earlier.unlink()
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be written: {error.strerror}") from None
    return folder


def _new_folder() -> Path:
    stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    for attempt in count(1):
        path = Path("runs", stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            if not path.is_dir():
                raise
        else:
            break
    return path

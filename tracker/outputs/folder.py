"""A run's folder: what is in it, and the rule that an earlier run is never lost by accident."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from tracker.errors import InputError
from tracker.inference.metadata import LABELS

Stage = Literal["final", "live"]
STAGES: dict[Stage, str] = {"final": "mot", "live": "mot-live"}
_UNSAFE = re.compile(
    r'[/\\:*?"<>|%]|^\.|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).', re.IGNORECASE
)
_LOCK_WAIT_SECONDS = 0.3  # another command may be testing the lock


class FolderInUseError(InputError):
    """Another process is writing there."""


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

    @property
    def events(self) -> Path:
        return self.path / "events"

    @property
    def requests(self) -> Path:
        return self.path / ".requests"

    def further_video(self) -> Path:
        """A name that is free: each start of a live run draws a video of its own."""
        later = (self.path / f"mosaic-{number}.mp4" for number in count(2))
        return next(path for path in chain([self.video], later) if not path.exists())

    def mot(self, stage: Stage, label: str) -> Path:
        return self.path / STAGES[stage] / label

    def recording(self, camera: int) -> Path:
        """Where a live camera's pictures wait until the mosaic is drawn."""
        return self.path / f".recording-{camera}.mkv"

    def contents(self) -> list[Path]:
        """The files that a run has written here. Nothing else is ever removed."""
        stores = [Path(f"{self.store}{part}") for part in ("", "-wal", "-shm", "-journal")]
        return [
            *(path for path in [self.summary, *stores] if path.exists() or path.is_symlink()),
            *self._videos(),
            *self.path.glob(".recording-*.mkv"),
            *self.events.glob("[0-9]" * 12 + ".jsonl"),
            *(
                path
                for s in STAGES
                for label in LABELS
                for path in self.mot(s, label).glob("*.txt")
            ),
        ]

    def exports(self) -> list[Path]:
        """Where results stand outside the store."""
        folders = [self.events, *(self.path / name for name in STAGES.values())]
        return [*filter(Path.exists, folders), *self._videos()]

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the folder's one writer. The system lifts the lock when a process dies."""
        lock = FileLock(self.path / ".lock", _LOCK_WAIT_SECONDS, mode=0o600, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise FolderInUseError(
                f"{self.path}: another run is writing there; stop it, or choose another folder"
            ) from None
        try:
            yield
        finally:
            lock.release()

    def in_use(self) -> bool:
        try:
            with self.lock():
                return False
        except FolderInUseError:
            return True

    def _videos(self) -> list[Path]:
        found = sorted(self.path.glob("mosaic*.mp4"))
        return [path for path in found if re.fullmatch(r"mosaic(-[0-9]+)?", path.stem)]


def check_folder(
    path: Path | None, overwrite: bool, resume: bool, inputs: Iterable[Path] = ()
) -> None:
    """Refuse a folder in which a run would destroy something."""
    if path is None:
        return
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: not a folder")
    folder = RunFolder(path)
    earlier = folder.contents()
    if needed := {file.resolve() for file in earlier} & {file.resolve() for file in inputs}:
        raise InputError(f"{needed.pop()}: this input would be overwritten; choose another output")
    if earlier and not (overwrite or (resume and folder.store in earlier)):
        raise InputError(
            f"{path}: holds an earlier run; choose another folder, or add --overwrite"
            + " or --resume" * (folder.store in earlier)
        )


@contextmanager
def claim_folder(path: Path | None, overwrite: bool, resume: bool = False) -> Iterator[RunFolder]:
    """A locked place for a run: `path`, or a new folder under runs/. `overwrite` empties it."""
    with ExitStack() as stack:
        try:
            folder = RunFolder(path or _new_folder())
            check_folder(path, True, resume)
            folder.path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(folder.lock())
            check_folder(path, overwrite, resume)
            for stale in [*folder.requests.glob("*"), *(folder.contents() if overwrite else [])]:
                stale.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be written: {error.strerror}") from None
        yield folder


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

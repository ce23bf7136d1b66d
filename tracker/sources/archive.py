"""One camera's recordings, played one after another on the run's clock."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from tracker.errors import InputError
from tracker.sources.address import redact
from tracker.sources.folder import FolderSource
from tracker.sources.frame import Clip, Frame, Report, Source
from tracker.sources.listing import is_picture
from tracker.sources.opening import open_source


@dataclass(frozen=True, slots=True)
class Part:
    """A video or a series of frames, as its header describes it."""

    path: str
    open: Callable[[], Source]
    fps: float
    duration_seconds: float | None
    created: datetime | None


def survey(
    addresses: Sequence[str], fps: float | None, report: Report, hardware: str | None = None
) -> list[Part]:
    """The recordings that open. Recorders leave broken files, so one among others is skipped."""
    openers: dict[str, Callable[[], Source]]
    if len(addresses) > 1 and is_picture(addresses[0]):
        folder = Path(addresses[0]).parent
        openers = {str(folder): partial(FolderSource, folder, fps, list(map(Path, addresses)))}
    else:
        openers = {redact(each): partial(open_source, each, fps, hardware) for each in addresses}
    parts, errors = [], []
    for path, opener in openers.items():
        try:
            with closing(opener()) as source:
                parts.append(
                    Part(path, opener, source.fps, source.duration_seconds, source.created)
                )
        except InputError as error:
            errors.append(error)
            report.note(f"skipped {error}")
    if not parts:
        raise errors[0]
    return parts


@dataclass(frozen=True, slots=True)
class Archive:
    parts: Sequence[Part]
    starts: Sequence[float | None]
    """Each part's time on the run's clock. None follows the part before it."""
    slack_seconds: float
    """How coarse those times are. A part that starts within this of the last one's end follows."""
    report: Report
    frames_before: int = 0

    def delayed(self, seconds: float, frames: int) -> "Archive":
        starts = [None if start is None else start + seconds for start in self.starts]
        return replace(self, starts=starts, frames_before=frames)

    def frames(
        self, resumed: Clip | None = None, looks_a_second: float = float("inf")
    ) -> Generator[Frame, None, None]:
        """Gaps stay gaps. Frames that an earlier part covered are left out, and not numbered.

        With `resumed`, the parts before that one are passed over.
        """
        first = [part.path for part in self.parts].index(resumed.path) if resumed else 0
        number, end = self.frames_before, -float("inf")
        for part, start in zip(self.parts[first:], self.starts[first:], strict=True):
            name = f"{Path(part.path).name}: " if len(self.parts) > 1 else ""
            if start is None or abs(start - end) < self.slack_seconds - 0.5 / part.fps:
                start = end
            clip, resumed, repeated = resumed, None, 0
            covered = end - 0.5 / part.fps
            try:
                source = part.open()
            except InputError as error:  # a recorder may delete its oldest files meanwhile
                self.report.note(f"skipped {error}")
                end = max(end, start + (part.duration_seconds or 0))
                continue
            with closing(source):
                try:
                    for frame in source.frames(looks_a_second):
                        if clip is None and start + frame.seconds < covered:
                            repeated = frame.number
                            continue
                        clip = clip or Clip(part.path, start, number + 1, repeated)
                        if frame.number > clip.skipped_frames:
                            number = clip.first_frame - 1 + frame.number - clip.skipped_frames
                            seconds = clip.start_seconds + frame.seconds
                            end = seconds + 1 / part.fps
                            yield Frame(
                                number,
                                seconds,
                                frame.size,
                                frame.image,
                                clip,
                                False,
                                frame.brightness,
                            )
                finally:
                    if repeated:
                        source.report.note(f"left out {repeated} frames that an earlier file has")
                    self.report.include(source.report, name)

    def expected_frames(self, until: float) -> float:
        """About how many there are before a time. Infinite if some part does not say."""
        total = end = 0.0
        for part, start in zip(self.parts, self.starts, strict=True):
            start = end if start is None else start
            finish = min(start + (part.duration_seconds or float("inf")), until)
            total += max(finish - max(start, end), 0) * part.fps if end < until else 0
            end = max(end, finish)
        return total

"""The one validated settings object that cams.yaml and the flags fill."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_serializer,
    field_validator,
    model_validator,
)

from tracker.inference.metadata import LABELS, Label
from tracker.inference.session import Device
from tracker.outputs.folder import file_stem
from tracker.sources.address import redact

MAX_CAMERAS = 1000
MAX_NAME_BYTES = 240
MAX_SECONDS = 10 * 365 * 86_400
_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_DURATION_PART = r"([-+]?[0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?) ?(min|[smhd])?"


def _to_seconds(value: object) -> object:
    """90, 90s, 15m, 1h30m or 2d."""
    if not isinstance(value, str):
        return value
    text, total = value.strip().lower(), 0.0
    while part := re.match(_DURATION_PART, text):
        total += float(part[1]) * _UNIT_SECONDS[part[2] or ""]
        text = text[part.end() :].lstrip()
        if not text:
            return total
        if not part[2]:
            break
    raise ValueError(f'"{value[:40]}" is not a duration; write seconds, or 15m, 1h or 2d')


def _to_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Seconds = Annotated[float, BeforeValidator(_to_seconds), Field(ge=0, le=MAX_SECONDS)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_BYTES)]


class _Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        known = cls.model_fields
        return {k: v for k, v in values.items() if v is not None or k not in known}


class Camera(_Section):
    name: Name
    source: str | None = Field(None, min_length=1, max_length=4096, repr=False)
    homography: list[list[float]] | None = None
    """From pixels of the first frame to ground metres."""
    ground: str = ""
    start: float | datetime | None = None
    fps: Annotated[float, Field(ge=1e-4, le=1000)] | None = None

    @field_validator("name")
    @classmethod
    def _printable(cls, name: str) -> str:
        if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", name):
            raise ValueError("should not hold control characters")
        if len(file_stem(name).encode()) > MAX_NAME_BYTES:
            raise ValueError(f"is past the limit of {MAX_NAME_BYTES} bytes as a file name")
        return name

    @field_validator("homography", mode="before")
    @classmethod
    def _invertible(cls, rows: Any) -> list[list[float]]:
        try:
            matrix = np.array(rows, float).reshape(3, 3)
        except (TypeError, ValueError):
            raise ValueError("should be three rows of three numbers") from None
        if not np.isfinite(matrix).all():
            raise ValueError("should hold finite numbers")
        # Balanced first, since ground coordinates such as UTM make sound rows differ by millions.
        balanced = matrix / np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-300)
        balanced /= np.maximum(np.abs(balanced).max(axis=0), 1e-300)
        if np.linalg.matrix_rank(balanced, tol=1e-11) < 3:
            raise ValueError("is singular; compute it from four points with no three in a line")
        return matrix.tolist()

    @field_validator("start", mode="before")
    @classmethod
    def _offset_or_date(cls, start: Any) -> float | datetime:
        if isinstance(start, datetime):
            return start
        text = str(start).strip()
        try:
            dated = re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text)
            moment = datetime.fromisoformat(text) if dated else _to_seconds(text)
        except ValueError:
            raise ValueError(
                f'"{text[:40]}" is ambiguous; write seconds after the run\'s start, '
                "or a date and time such as 2026-05-17 14:30:00"
            ) from None
        if isinstance(moment, datetime) or (
            isinstance(moment, float) and 0 <= moment <= MAX_SECONDS
        ):
            return moment
        raise ValueError(f"should be from 0 to {MAX_SECONDS} seconds")

    @field_serializer("source")
    def _without_secrets(self, source: str | None) -> str | None:
        return source and redact(source)


class Link(_Section):
    """The least and the most time that it takes to get from one view to another, either way."""

    origin: Name = Field(alias="from")
    destination: Name = Field(alias="to")
    seconds: tuple[Seconds, Seconds]

    @field_validator("seconds", mode="before")
    @classmethod
    def _pair(cls, seconds: Any) -> Any:
        if not isinstance(seconds, list | tuple) or len(seconds) != 2:
            raise ValueError("should be the least and the most, as in [5, 40]")
        return seconds

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.seconds[0] > self.seconds[1]:
            raise ValueError("seconds: the least comes first, as in [5, 40]")
        if self.origin == self.destination:
            raise ValueError("to: should be another camera than from")
        return self


class Models(_Section):
    detector: Path | None = None
    person: Path | None = None
    vehicle: Path | None = None
    detector_classes: tuple[str, ...] = ()
    """The detector's classes in order, if they are not COCO's and the file does not name them."""


class Tracking(_Section):
    rate: Annotated[float, Field(ge=1, le=1000)] = 6.0
    """Detections a second, rounded to a whole number of frames."""
    start_score: Fraction = 0.45
    """A box needs this score to start a tracklet."""
    sure_score: Fraction = 0.7
    """Something that never moves needs this score once to get an ID."""
    min_score: Fraction = 0.15
    """A box needs this score to continue one."""


class Association(_Section):
    caution: Annotated[float, Field(ge=-10, le=20)] = 0.0
    """Extra log-odds that a match needs. Higher keeps look-alikes apart, and splits more."""
    window: Annotated[Seconds, Field(ge=5, le=600)] = 30.0
    """How long a tracklet's ID stays open to revision after it ends."""
    max_identities: Annotated[int, Field(ge=1)] = 100_000
    """The most that are remembered in each class. The longest unseen are forgotten first."""


class Settings(_Section):
    cameras: Annotated[list[Camera], Field(min_length=1)]
    links: list[Link] = []
    remember: Seconds = 3600.0
    models: Models = Models()
    classes: Annotated[tuple[Label, ...], BeforeValidator(_to_list), Field(min_length=1)] = LABELS
    device: Device = "auto"
    duration: Annotated[Seconds, Field(gt=0)] | None = None
    video: bool = False
    mot: bool | None = None
    """Whether to write MOT text. By default it is written unless a live run has no `duration`."""
    tracking: Tracking = Tracking()
    association: Association = Association()

    @field_validator("cameras", mode="before")
    @classmethod
    def _not_too_many(cls, cameras: Any) -> Any:
        if not isinstance(cameras, list):
            raise ValueError("should be a list, with each camera starting `- name: ...`")
        if len(cameras) > MAX_CAMERAS:
            raise ValueError(f"{len(cameras)} cameras are past the limit of {MAX_CAMERAS}")
        return cameras

    @field_validator("classes")
    @classmethod
    def _each_once(cls, classes: tuple[Label, ...]) -> tuple[Label, ...]:
        return tuple(label for label in LABELS if label in classes)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _check_names(self.cameras)
        _check_links(self.links, self.names)
        _check_starts(self.cameras)
        return self

    @property
    def names(self) -> list[str]:
        return [camera.name for camera in self.cameras]

    @property
    def start_seconds(self) -> list[float]:
        """Each camera's start after the run's, which is the earliest date if any is given."""
        starts = [camera.start or 0.0 for camera in self.cameras]
        dates = [start for start in starts if isinstance(start, datetime)]
        return [(s - min(dates)).total_seconds() if isinstance(s, datetime) else s for s in starts]


def _check_names(cameras: Sequence[Camera]) -> None:
    seen: dict[str, int] = {}
    for index, camera in enumerate(cameras):
        # Names that differ in case alone would share an output file on Windows and macOS.
        first = seen.setdefault(camera.name.casefold(), index)
        if first != index:
            raise ValueError(
                f'cameras[{index}].name: "{camera.name}" repeats the name of cameras[{first}]'
            )


def _check_links(links: Sequence[Link], names: Sequence[str]) -> None:
    known, pairs = set(names), set()
    for index, link in enumerate(links):
        for key, name in (("from", link.origin), ("to", link.destination)):
            if name not in known:
                raise ValueError(
                    f'links[{index}].{key}: unknown camera "{name}"; '
                    f"the cameras are {', '.join(names[:20])}"
                )
        pair = frozenset((link.origin, link.destination))
        if pair in pairs:
            raise ValueError(f"links[{index}]: repeats a pair of cameras; a link holds both ways")
        pairs.add(pair)


def _check_starts(cameras: Sequence[Camera]) -> None:
    zoned = {c.start.tzinfo is not None for c in cameras if isinstance(c.start, datetime)}
    if len(zoned) > 1:
        raise ValueError("cameras: start: some dates have a time zone and some do not")
    for index, camera in enumerate(cameras):
        if zoned and camera.start is None:
            raise ValueError(f"cameras[{index}].start: missing, while other cameras have a date")

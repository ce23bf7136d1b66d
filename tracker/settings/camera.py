"""One camera's settings."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from tracker.boxes import Floats, Size
from tracker.inference.metadata import Label
from tracker.outputs.folder import file_stem
from tracker.settings.fields import (
    MAX_NAME_BYTES,
    MAX_SECONDS,
    Address,
    Name,
    Offset,
    PrintableName,
    Zone,
    to_list,
    to_seconds,
)
from tracker.settings.places import Marks, homography_of
from tracker.sources.address import redact
from tracker.sources.name_pattern import NamePattern


class Camera(Marks):
    name: PrintableName
    source: Annotated[tuple[Address, ...], BeforeValidator(to_list)] = Field((), repr=False)
    """One stream, device or folder of frames, or any number of recordings."""
    live: bool | None = None
    """Whether an HTTP source is a stream. By default its server's answer decides."""
    homography: list[list[float]] | None = None
    """To ground metres, from pixels of `frame_size` or else of the first frame."""
    ground: str = ""
    start: float | datetime | None = None
    time_from: Name | None = None
    """`metadata`, `none`, or a pattern for the times in the file names."""
    timezone: Zone | None = None
    clock_offset: Offset = 0.0
    """Seconds to add to this camera's times."""
    fps: Annotated[float, Field(ge=1e-4, le=1000)] | None = None
    detections: Path | None = None
    """MOTChallenge text that takes the detector's place."""
    label: Label = Field("person", alias="class")
    """The class of those detections."""

    @property
    def calibrated(self) -> bool:
        return bool(self.homography or self.points)

    def homography_at(self, size: Size) -> Floats:
        """For a calibrated camera: from the pixels of a frame of this size to ground metres."""
        matrix = homography_of(self.points) if self.points else np.array(self.homography)
        return matrix / (*self.scale_to(size), 1) if self.frame_size else matrix

    @model_validator(mode="after")
    def _one_calibration(self) -> Self:
        if self.homography and self.points:
            raise ValueError("points: take the place of homography; keep one of the two")
        return self

    @field_validator("name")
    @classmethod
    def _fits_a_file_name(cls, name: str) -> str:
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
            moment = datetime.fromisoformat(text) if dated else to_seconds(text)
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

    @field_validator("time_from")
    @classmethod
    def _known_way(cls, way: str) -> str:
        if way not in ("metadata", "none"):
            NamePattern(way)
        return way

    @field_serializer("source")
    def _without_secrets(self, source: tuple[str, ...]) -> str | list[str]:
        return redact(source[0]) if len(source) == 1 else [redact(each) for each in source]

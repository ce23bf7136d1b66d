"""The one record for every kind of event. docs/events.md is its schema."""

from dataclasses import dataclass
from typing import Literal

from tracker.inference.metadata import Label

Kind = Literal[
    "appeared",
    "handed_off",
    "left",
    "merged",
    "split",
    "crossed",
    "entered",
    "exited",
    "camera_down",
    "camera_up",
]
BY_OPERATOR = "operator"
"""The `detail` of a merge or split that is a correction."""


@dataclass(frozen=True, slots=True)
class Event:
    """`merged`: `global_id` is retired, and was `other_id` all along.

    `split`: `global_id` lives on, but some of what was reported under it is now `other_id`.
    """

    kind: Kind
    seconds: float
    label: Label | None = None
    global_id: int | None = None
    other_id: int | None = None
    camera: str | None = None
    from_camera: str | None = None
    detail: str | None = None
    place: str | None = None
    """The name of a line or a zone."""

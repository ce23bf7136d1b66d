"""The one validated settings object that cams.yaml and the flags fill."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    SecretStr,
    field_serializer,
    field_validator,
    model_validator,
)

from tracker.inference.metadata import LABELS, Device, Label
from tracker.settings.camera import Camera
from tracker.settings.fields import Fraction, Name, Seconds, Section, Zone, to_list
from tracker.settings.services import Cluster, Events, Listen
from tracker.sources.address import is_device
from tracker.weights import BUILT_IN, NO_MODEL

MAX_CAMERAS = 1000


class Link(Section):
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


class Models(Section):
    """Each is an ONNX file, a built-in name, or `none`."""

    detector: Path = Path("oim")
    person: Path = Path("person")
    vehicle: Path = Path("vehicle")
    detector_classes: tuple[str, ...] = ()
    """The detector's classes in order, if they are not COCO's and the file does not name them."""

    @field_serializer("detector", "person", "vehicle")
    def _findable(self, path: Path) -> str:
        """A later search loads them again, from any working folder."""
        return str(path if str(path) in (*BUILT_IN, NO_MODEL) else path.absolute())


class Tracking(Section):
    rate: Annotated[float, Field(ge=1, le=1000)] = 5.0
    """Detections a second, rounded to a whole number of frames."""
    start_score: Fraction = 0.45
    """A box needs this score to start a tracklet."""
    sure_score: Fraction = 0.7
    """Something that never moves needs this mean score to get an ID."""
    min_score: Fraction = 0.15
    """A box needs this score to continue one."""
    vectors: bool = True
    """Whether a joint detector's identity vectors help to link its boxes."""


class Association(Section):
    caution: Annotated[float, Field(ge=-10, le=20)] = 0.0
    """Extra log-odds that a match needs. Higher keeps look-alikes apart, and splits more."""
    window: Annotated[Seconds, Field(ge=5, le=600)] = 30.0
    """How long a tracklet's ID stays open to revision after it ends."""
    max_identities: Annotated[int, Field(ge=1)] = 100_000
    """The most that are remembered in each class. The longest unseen are forgotten first."""


class Settings(Section):
    cameras: Annotated[list[Camera], Field(min_length=1)]
    links: tuple[Link, ...] = ()
    remember: Seconds = 3600.0
    retention: Annotated[Seconds, Field(gt=0)] | None = None
    """How long tracks, crops, vectors and events are kept. By default, for ever."""
    timezone: Zone | None = None
    """Of dates that state none. By default, this machine's."""
    models: Models = Models()
    classes: Annotated[tuple[Label, ...], BeforeValidator(to_list), Field(min_length=1)] = LABELS
    device: Device = "auto"
    half_precision: bool = False
    """On a GPU, compute in FP16."""
    hardware_decoding: Name | None = None
    """FFmpeg's name for the device type that decodes, such as cuda or vaapi."""
    duration: Annotated[Seconds, Field(gt=0)] | None = None
    video: bool = False
    mot: bool | None = None
    """Whether to write MOT text. By default it is written unless a live run has no `duration`."""
    crops: bool = True
    """Whether to store each tracklet's best picture."""
    keep_views: bool | None = None
    """Whether to store every crop's vector, to associate again. By default, unless live."""
    events: Events = Events()
    serve: Listen | None = None
    token: SecretStr | None = Field(None, exclude=True)
    """What a client of `serve` must present."""
    cluster: Cluster | None = None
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
        if self.cluster and self.cluster.address != "local":
            _refuse_devices(self.cameras)
        return self

    @property
    def names(self) -> list[str]:
        return [camera.name for camera in self.cameras]

    @property
    def remembered_seconds(self) -> float:
        return min(self.remember, self.retention or self.remember)


def _check_names(cameras: Sequence[Camera]) -> None:
    seen: dict[str, int] = {}
    for index, camera in enumerate(cameras):
        # Names that differ in case alone would share an output file on Windows and macOS.
        first = seen.setdefault(camera.name.casefold(), index)
        if first != index:
            raise ValueError(
                f'cameras[{index}].name: "{camera.name}" repeats the name of cameras[{first}]'
            )


def _refuse_devices(cameras: Sequence[Camera]) -> None:
    for index, camera in enumerate(cameras):
        if any(map(is_device, camera.source)):
            raise ValueError(
                f"cameras[{index}].source: a device is plugged into one machine, but in a cluster "
                "any machine may run this camera; serve it over RTSP"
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

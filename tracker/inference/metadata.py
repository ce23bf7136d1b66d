"""What a model needs besides its graph. An exported model carries this in its ONNX metadata."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

METADATA_KEY = "tracker"
IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_STD = (58.395, 57.12, 57.375)

Device = Literal["auto", "cpu", "cuda", "tensorrt"]
Label = Literal["person", "vehicle"]
LABELS: tuple[Label, ...] = ("person", "vehicle")
_PEOPLE = ("person", "people", "pedestrian", "human")
_CARS = ("car", "suv", "taxi", "van", "minivan", "pickup", "ambulance")
_OTHER_VEHICLES = ("vehicle", "bus", "minibus", "truck", "lorry")
_TWO_WHEELERS = ("motorcycle", "motorbike", "motor", "scooter")
LABEL_OF: dict[str, Label] = {
    **dict.fromkeys(_PEOPLE, "person"),
    **dict.fromkeys(_CARS + _OTHER_VEHICLES + _TWO_WHEELERS, "vehicle"),
}
"""Our label for the lower-case class names that other models and data sets use."""


@dataclass(frozen=True, slots=True)
class EmbedderFacts:
    """All that the site's side needs to know of an embedder."""

    sha256: str
    stranger_cosine: float


class Similarity(BaseModel):
    """An embedder's statistics on its training data: the start of a site's own calibration."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    mean_vector: tuple[float, ...]
    """The mean of its L2-normalised vectors."""
    same: float
    """Mean cosine of two crops of one identity from different cameras, less `mean_vector`."""
    different_spread: PositiveFloat
    """The deviation of that cosine between different identities."""


class ModelInfo(BaseModel):
    """Stored as JSON under `METADATA_KEY`. The input is (batch, 3, height, width), float.

    Detector layouts:

    - `boxes`: outputs `boxes` (batch, N, 4) as x1, y1, x2, y2 in input pixels, `scores`
      (batch, N, classes) as probabilities, and optionally `vectors` (batch, N, width).
      The tracker applies the threshold and non-maximum suppression.
    - `detr`: logits (batch, N, classes) and boxes (batch, N, 4) as centre and size, from 0 to 1.
    - `yolox`, `ultralytics`: as those projects export them.

    An embedder's first output is (batch, width).
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    task: Literal["detector", "embedder", "reranker", "verifier"]
    method: str = ""
    classes: tuple[Label | None, ...] = ()
    """A detector's label for each score column (None: not tracked), or an embedder's class."""
    layout: Literal["boxes", "detr", "yolox", "ultralytics"] | None = None
    input_size: tuple[PositiveInt, PositiveInt] | None = None
    """Height and width. None for a detector that takes any shape, at about `pixels`."""
    pixels: PositiveInt = 416 * 416
    enlarge: bool = True
    """Whether a frame with fewer than `pixels` is scaled up to that."""
    size_multiple: PositiveInt = 32
    letterbox: bool = False
    """Keep the frame's shape and pad right and below with grey; otherwise stretch to fit."""
    colour: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = IMAGENET_MEAN
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = IMAGENET_STD
    """The input is (pixel - mean) / std, for pixels from 0 to 255 in the order of `colour`."""
    similarity: Similarity | None = None

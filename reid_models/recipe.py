"""The settings that every training recipe has. A method adds its own `model` and `data`."""

from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)


class Section(BaseModel):
    """A part of a recipe. Unknown keys are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class OptimiserSettings(Section):
    kind: Literal["sgd", "adam", "adamw"] = "sgd"
    momentum: float = Field(default=0.9, ge=0, lt=1)
    """For Adam, the first beta."""
    nesterov: bool = False
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat | None = None

    @model_validator(mode="after")
    def _nesterov_has_momentum(self) -> Self:
        if self.nesterov and not self.momentum:
            raise ValueError("nesterov needs a momentum above 0")
        return self


class Schedule(Section):
    """How long a stage lasts, and its learning rate. A length of 0 skips the stage."""

    epochs: NonNegativeInt | None = None
    steps: NonNegativeInt | None = None
    """Wins over `epochs`, so that `--set stages.NAME.steps=5` shortens any recipe."""
    rate: PositiveFloat
    backbone_rate: NonNegativeFloat | None = None
    """For the pretrained part; by default `rate`. 0 freezes it, batch statistics included."""
    warmup: float = Field(default=0.0, ge=0, lt=1)
    """The share of the stage over which the rate rises from nothing."""
    drops: tuple[PositiveInt, ...] = ()
    """The rate is divided by 10 after each of these epochs (steps, if no `epochs` is given)."""
    cosine: bool = False

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.epochs is None and self.steps is None:
            raise ValueError("give epochs or steps")
        return self


class Recipe(Section):
    method: str
    seed: NonNegativeInt = 0
    start_from: str | None = None
    """A checkpoint to fine-tune. Parts tied to its training identities start afresh."""
    optimiser: OptimiserSettings = OptimiserSettings()
    stages: dict[str, Schedule]
    mixed_precision: bool = True
    """On a GPU only."""
    cpu_bfloat16: bool = False
    """Mixed precision on a CPU: faster where it has bfloat16 instructions, far slower elsewhere."""
    workers: NonNegativeInt = 0
    """Processes that load batches. The result does not depend on it."""
    save_seconds: NonNegativeFloat = 60.0
    """The most work that a kill can lose."""

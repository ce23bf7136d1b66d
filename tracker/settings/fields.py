"""The kinds of value that settings are made of."""

import re
from typing import Annotated, Any
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_NAME_BYTES = 240
MAX_SECONDS = 10 * 365 * 86_400
_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_DURATION_PART = r"([0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?) ?(min|[smhd])?"


def to_seconds(value: object) -> object:
    """90, 90s, 15m, 1h30m or 2d."""
    if not isinstance(value, str):
        return value
    sign = -1 if value.strip().startswith("-") else 1
    text, total = value.strip().lower().removeprefix("-").removeprefix("+"), 0.0
    while part := re.match(_DURATION_PART, text):
        total += float(part[1]) * _UNIT_SECONDS[part[2] or ""]
        text = text[part.end() :].lstrip()
        if not text:
            return sign * total
        if not part[2]:
            break
    raise ValueError(f'"{value[:40]}" is not a duration; write seconds, or 15m, 1h or 2d')


def to_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _known_zone(name: str) -> str:
    for known in available_timezones():
        if known.casefold() == name.casefold():
            return known
    raise ValueError(f'"{name[:40]}" is not a time zone; write one such as Europe/Berlin or UTC')


def _printable(name: str) -> str:
    if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", name):
        raise ValueError("should not hold control characters")
    return name


Offset = Annotated[float, BeforeValidator(to_seconds), Field(ge=-MAX_SECONDS, le=MAX_SECONDS)]
Seconds = Annotated[float, BeforeValidator(to_seconds), Field(ge=0, le=MAX_SECONDS)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_BYTES)]
PrintableName = Annotated[Name, AfterValidator(_printable)]
Address = Annotated[str, Field(min_length=1, max_length=4096)]
Zone = Annotated[str, AfterValidator(_known_zone)]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        known = {field.alias or name for name, field in cls.model_fields.items()}
        return {k: v for k, v in values.items() if v is not None or k not in known}

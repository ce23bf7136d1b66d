"""What every answer shares: one form for the terminal, the HTTP API and a spreadsheet."""

import base64
import csv
import io
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

Rounded = Annotated[float, AfterValidator(lambda value: round(value, 3))]
_FORMULA_STARTS = ("=", "+", "-", "@")


class Answer(BaseModel):
    """The field `label` is called `class` outside."""

    model_config = ConfigDict(
        alias_generator=lambda name: "class" if name == "label" else name.removesuffix("_"),
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
    )


def columns_of(kind: type[Answer]) -> list[str]:
    return [field.alias or name for name, field in kind.model_fields.items()]


def to_csv(kind: type[Answer], rows: Iterable[Answer]) -> bytes:
    """With the byte-order mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns_of(kind))
    writer.writerows([_inert(value) for _, value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def clock(seconds: float) -> str:
    """H:MM:SS.s"""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def _inert(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if risky else value

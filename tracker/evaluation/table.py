"""Reads a text table of boxes, as trackers, spreadsheets and people save one."""

import json
import re
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import Floats
from tracker.errors import InputError

MAX_BYTES = 1 << 30

Columns = Mapping[str, float | None]
"""Names in their usual order, each with its value where absent, or None if it is required."""

# What a header may call each column, in lower case and without spaces or punctuation.
_SPELLINGS = {
    "camera": "cam(era)?(id)?|cid",
    "frame": "fn|fid|frame(id|no|num|number|index|idx)?",
    "id": "(track|obj|object|target|person|vehicle|global)?id|identity|track",
    "x": "(bb|bbox|box)?(x|x1|xmin|left)",
    "y": "(bb|bbox|box)?(y|y1|ymin|top)",
    "w": "(bb|bbox|box)?(w|width)",
    "h": "(bb|bbox|box)?(h|height)",
    "flag": "flag|conf|confidence|score|consider|notignored|active|valid|mark",
    "class": "(class|cls|category)(id)?",
    "visibility": "vis|visibility(ratio)?",
    "corner": "(bb|bbox|box)?([xy]2|[xy]max|right|bottom)",
}
_LEAD_IN = re.compile(r"^[# ]*(\w+: )?")  # as in "# columns: frame id x y w h"
_NUMBER = re.compile(r"[-+]?\.?\d[\d.]*(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Table:
    path: Path
    names: list[str]
    rows: Floats
    lines: NDArray[np.integer]
    """The line of the file that each row came from."""

    def __getitem__(self, name: str) -> Floats:
        return self.rows[:, self.names.index(name)]

    def refuse(self, wrong: NDArray[np.bool], cause: str) -> None:
        if wrong.any():
            raise InputError(f"{self.path}: line {self.lines[wrong.argmax()]}: {cause}")

    def check_boxes(self) -> None:
        self.refuse(~np.isfinite(self.rows.sum(axis=1)), "a value is not a finite number")
        for name in self.names[: self.names.index("x")]:
            self.refuse(self[name] % 1 != 0, f"the {name} should be a whole number")
        self.refuse(self["frame"] < 1, "frames count from 1; add 1 to any that count from 0")
        self.refuse(
            (self["w"] < 0) | (self["h"] < 0),
            f"a negative width or height; the columns are {','.join(self.names)}",
        )


def read_table(path: Path, columns: Columns, limit: int | None = None) -> Table:
    """The first `limit` rows, or all. Columns go by the header, or without one by position."""
    values, lines = array("d"), array("q")
    header: list[str] = []
    titled = False
    places: list[int | None] = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not "".join(fields := _split(line)).strip():
            continue
        if not places and _is_heading(fields):
            names = _split(_LEAD_IN.sub("", line))
            header = max(header, names, key=lambda names: (len(_known(names)), len(names)))
            titled = titled or not fields[0].startswith("#")
        elif not fields[0].startswith("#"):
            try:
                places = places or _places(header, fields, columns)
                values.extend(_parse(fields, places, columns))
            except ValueError as error:
                raise InputError(f"{path}: line {number}: {error}") from None
            lines.append(number)
            if len(lines) == limit:
                break
    if titled and not lines and "frame" not in _known(header):
        raise InputError(f"{path}: no rows of numbers; expected {','.join(_required(columns))}")
    return Table(path, list(columns), np.array(values).reshape(-1, len(columns)), np.array(lines))


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    # Only a title or a header can hold anything but ASCII.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: not text; save it as comma-separated values")
    return text


def _split(line: str) -> list[str]:
    line = line.replace('"', "").rstrip(" ,;\t\x1a")
    for separator in ";\t":
        if separator in line:  # then a comma can only be a decimal comma
            return line.replace(",", ".").split(separator)
    return line.split(",") if "," in line else line.split()


def _is_heading(fields: Sequence[str]) -> bool:
    """Words, as in a title or a header. A row with one damaged value is still a row."""
    numbers = [_NUMBER.fullmatch(word) is not None for word in " ".join(fields).split()]
    return not numbers[0] and sum(numbers) < 4


def _known(header: Sequence[str]) -> dict[str, int]:
    """Where each name first appears: MOTChallenge's own header has a second x and y."""
    found: dict[str, int] = {}
    for place, field in enumerate(header):
        for name, spellings in _SPELLINGS.items():
            if re.fullmatch(spellings, re.sub(r"\(.*\)|[\W_]", "", field.lower())):
                found.setdefault(name, place)
    return found


def _places(header: Sequence[str], first: Sequence[str], columns: Columns) -> list[int | None]:
    """Which field of a line holds each column."""
    known = _known(header)
    indent = next(place for place, field in enumerate(first) if field.strip())
    usual = {name: indent + place for place, name in enumerate(columns)}
    required = _required(columns)
    if "corner" in known and "w" not in known:
        raise ValueError(f"the header names two corners; expected {','.join(required)}")
    if all(name in known for name in required):
        if all(known[name] == usual[name] for name in required):
            known = {name: at for name, at in usual.items() if at not in known.values()} | known
        return [known.get(name) for name in columns]
    if any(known.get(name, usual[name]) != usual[name] for name in required):
        missing = ", ".join(name for name in required if name not in known)
        raise ValueError(f"the header has no column {missing}; expected {','.join(required)}")
    return list(usual.values())


def _parse(fields: Sequence[str], places: Sequence[int | None], columns: Columns) -> list[float]:
    row = []
    for place, (name, default) in zip(places, columns.items(), strict=True):
        if place is not None and place < len(fields) and (field := fields[place].strip()):
            try:
                row.append(float(field))
            except ValueError:
                raise ValueError(f"the {name} should be a number, not {field[:40]!r}") from None
        elif default is None:
            raise ValueError(f"no value for {name}; expected {','.join(_required(columns))}")
        else:
            row.append(default)
    return row


def _required(columns: Columns) -> list[str]:
    return [name for name, default in columns.items() if default is None]

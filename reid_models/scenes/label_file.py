"""`labels.jsonl`: the teacher's output, one line for each image, only ever appended to."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, PositiveInt, ValidationError

from tracker.errors import InputError
from tracker.inference.metadata import Label

LABEL_FILE = "labels.jsonl"


class LabelledBox(NamedTuple):
    """Corners in the image's pixels."""

    x1: FiniteFloat
    y1: FiniteFloat
    x2: FiniteFloat
    y2: FiniteFloat
    label: Label
    score: FiniteFloat = 1.0

    @classmethod
    def rounded(cls, box: Iterable[float], label: Label, score: float = 1.0) -> Self:
        x1, y1, x2, y2 = (round(float(value), 1) for value in box)
        return cls(x1, y1, x2, y2, label, round(score, 3))


class LabelledImage(BaseModel):
    """Both kinds of box are kept as they came, so thresholds can change without labelling again."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    image: str
    """Relative to the label file's folder."""
    width: PositiveInt
    height: PositiveInt
    teacher: list[LabelledBox]
    given: list[LabelledBox] = []
    """The boxes that the image came with."""
    clip: str | None = None
    """The video that the image is a frame of, and below, its time in that video."""
    seconds: FiniteFloat = 0.0


def read_labels(path: Path) -> list[LabelledImage]:
    """Every whole line. A last line that is still being written, or was cut short, is left out."""
    found = {}
    for number, line in enumerate(path.read_bytes().splitlines(keepends=True), start=1):
        try:
            if line.strip():
                record = LabelledImage.model_validate_json(line.decode("utf-8-sig", "replace"))
                found[record.image] = record
        except ValidationError as error:
            if line.endswith((b"\n", b"\r")):
                first = error.errors()[0]
                place = "".join(f"{part}: " for part in first["loc"][:1])
                raise InputError(
                    f"{path}: line {number}: {place}{first['msg']}; correct or delete the line"
                ) from None
    return list(found.values())


def resume_labels(path: Path) -> list[LabelledImage]:
    """What is labelled so far. Leaves the file ready for `append_label`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    records = read_labels(path)
    content = path.read_bytes()
    if not content.endswith(b"\n"):
        with path.open("r+b") as file:
            file.truncate(content.rfind(b"\n") + 1)
        for record in records[len(read_labels(path)) :]:  # whole, but without its line end
            append_label(path, record)
    return records


def append_label(path: Path, record: LabelledImage) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(record.model_dump_json(exclude_defaults=True) + "\n")

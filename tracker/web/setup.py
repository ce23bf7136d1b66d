"""The route that checks what was drawn on a camera's frame, and spells it as YAML."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import yaml
from fastapi import APIRouter

from tracker.homography import project
from tracker.review.answers import Answer, Rounded
from tracker.settings.places import Marks, homography_of
from tracker.yaml_file import validate

setup = APIRouter()


class Checked(Answer):
    yaml: str
    """The keys to put under the camera in cams.yaml."""
    errors_metres: list[Rounded]
    """How far each ground point is from where the fit puts its pixel."""
    rms_metres: Rounded | None


@setup.post("/setup")
def check(drawn: dict[str, Any]) -> Checked:
    """Takes a camera's `frame_size`, `points`, `zones`, `lines` and `ignore`. Changes nothing."""
    marks, errors = validate(Marks, drawn, ""), np.zeros(0)
    if marks.points:
        pixels, metres = np.array([(p.pixel, p.ground) for p in marks.points]).transpose(1, 0, 2)
        errors = np.linalg.norm(project(homography_of(marks.points), pixels) - metres, axis=1)
    keys = _whole(marks.model_dump(mode="json", by_alias=True, exclude_defaults=True))
    return Checked(
        yaml="".join(_lines(keys)),
        errors_metres=errors.tolist(),
        rms_metres=float(np.sqrt(np.mean(errors**2))) if marks.points else None,
    )


def _lines(keys: dict[str, Any]) -> Iterator[str]:
    """One for each point, zone, line and region."""
    inline = partial(
        yaml.safe_dump, default_flow_style=True, sort_keys=False, allow_unicode=True, width=1 << 20
    )
    for key, values in keys.items():
        if key == "frame_size":
            yield f"{key}: {inline(values)}"
        else:
            yield from [f"{key}:\n", *(f"  - {inline(each)}" for each in values)]


def _whole(values: Any) -> Any:
    """The same, with 640 for 640.0."""
    if isinstance(values, dict):
        return {key: _whole(value) for key, value in values.items()}
    if isinstance(values, list):
        return [_whole(value) for value in values]
    return int(values) if isinstance(values, float) and values.is_integer() else values

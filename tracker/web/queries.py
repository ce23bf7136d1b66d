"""What several routes take and give."""

from typing import Annotated, Any

from fastapi import Depends, Query, Response

from tracker.inference.metadata import Label

_Time = Annotated[str | None, Query(description="Seconds into the run, 15m, or a date and time")]


def _selection(
    label: Annotated[Label | None, Query(alias="class")] = None,
    camera: str | None = None,
    since: _Time = None,
    until: _Time = None,
) -> dict[str, Any]:
    return {"label": label, "camera": camera, "since": since, "until": until}


Selected = Annotated[dict[str, Any], Depends(_selection)]
"""The arguments of `Selection.read`."""


def attachment(name: str) -> dict[str, str]:
    """The header for a download. `name` is never the user's text."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def download(content: bytes, name: str, media_type: str) -> Response:
    return Response(content, headers=attachment(name), media_type=media_type)

"""summary.json: what a run covered and found."""

import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tracker.outputs.figures import CameraFigures
from tracker.outputs.folder import RunFolder
from tracker.settings import Settings
from tracker.store.reader import StoreReader

Summary = dict[str, Any]
_COUNTED = (
    *("decoded_frames", "lost_frames", "dropped_frames"),
    *("looks", "skipped_looks", "crops", "reconnects"),
)


def write_summary(
    folder: RunFolder, settings: Settings, figures: Sequence[CameraFigures], **facts: object
) -> Summary:
    """`facts` are further top-level values."""
    with closing(StoreReader(folder.store)) as store:
        summary = {
            "frames": sum(camera.last_frame for camera in figures),
            **facts,
            "origin": store.time_of(0.0),
            "identities": {},
            "cameras": {
                name: {"identities": {}, **_describe(camera)}
                for name, camera in zip(settings.names, figures, strict=True)
            },
            "settings": settings.model_dump(mode="json", by_alias=True),
        }
        return _write_with_counts(folder, summary, store)


def recount(folder: RunFolder, store: StoreReader) -> None:
    """Bring the identities of a finished run's summary up to date."""
    if folder.summary.exists():
        _write_with_counts(folder, json.loads(folder.summary.read_text()), store)


def closing_words(summary: Summary, folder: Path) -> str:
    frames = sum(camera["decoded_frames"] for camera in summary["cameras"].values())
    seconds = summary["seconds"]
    counts = ", ".join(f"{count} {label}" for label, count in summary["identities"].items())
    return (
        f"{frames} frames in {seconds:.1f} s ({frames / seconds:.0f} a second)\n"
        f"Identities: {counts}\n"
        f"Written to {folder}"
    )


def _write_with_counts(folder: RunFolder, summary: Summary, store: StoreReader) -> Summary:
    nobody, counts = dict.fromkeys(summary["settings"]["classes"], 0), store.count_identities()
    for name, part in [(None, summary), *summary["cameras"].items()]:
        part["identities"] = nobody | counts.get(name, {})
    folder.summary.write_text(json.dumps(summary, indent=2) + "\n")
    return summary


def _describe(camera: CameraFigures) -> dict[str, object]:
    counts = camera.counts()
    return {
        "frames": camera.last_frame,
        **{name: counts[name] for name in _COUNTED},
        "lag_95_seconds": camera.lag_bound(0.95),
        "notes": camera.report.notes,
    }

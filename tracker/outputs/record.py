"""Everything that a run writes into its folder, from the first update to the summary."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import Any

import numpy as np

from tracker.association.associator import Decisions
from tracker.inference.models import LoadedModels
from tracker.outputs.folder import RunFolder
from tracker.outputs.mot import MotWriter
from tracker.outputs.publisher import Publisher
from tracker.settings import Settings
from tracker.sources.frame import Report
from tracker.store.reader import StoreReader
from tracker.store.writer import StoreWriter
from tracker.tracking.updates import CameraUpdate

Summary = dict[str, Any]


class Record:
    """`rows` is the source of the live result, as for `Publisher`."""

    def __init__(
        self,
        folder: RunFolder,
        settings: Settings,
        models: LoadedModels,
        rows: Callable[[int, np.ndarray], np.ndarray],
    ) -> None:
        self.folder = folder
        self.figures = [{"frames": 0, "looks": 0, "crops": 0} for _ in settings.cameras]
        self._settings = settings
        self._models = models
        self._store = StoreWriter(folder.store, settings.names, _facts(settings, models))
        self._publisher = None
        if settings.mot is not False:
            self._publisher = Publisher(MotWriter(folder, "live", settings), rows)

    def add(self, update: CameraUpdate) -> None:
        """Call this before the update reaches the associator."""
        if self._publisher:
            self._publisher.advance(update.seconds)
            self._publisher.add(update)
        self._store.add(update)
        figures = self.figures[update.camera]
        figures["frames"] = int(update.frames["number"].max(initial=figures["frames"]))
        figures["looks"] += update.looked
        figures["crops"] += len(update.views)

    def decide(self, decisions: Decisions) -> None:
        self._store.decide(decisions)

    def close(self) -> None:
        """Complete the store and both MOT folders."""
        self._store.close()
        if self._publisher:
            self._publisher.advance(np.inf)
            writer = MotWriter(self.folder, "final", self._settings)
            with closing(StoreReader(self.folder.store)) as store:
                for camera in range(len(self.figures)):
                    for rows in store.final_rows(camera):
                        writer.write(camera, rows)

    def summarise(self, started: float, reports: Sequence[Report], complete: bool) -> Summary:
        """Write summary.json. `started` is the run's start by `time.monotonic`."""
        settings = self._settings
        nobody = dict.fromkeys(settings.classes, 0)
        with closing(StoreReader(self.folder.store)) as store:
            identities = nobody | store.count_identities()
            cameras = {
                name: {
                    **self.figures[camera],
                    "identities": nobody | store.count_identities(camera),
                    "lost_frames": report.lost_frames,
                    "notes": report.notes,
                }
                for camera, (name, report) in enumerate(zip(settings.names, reports, strict=True))
            }
        summary = {
            "frames": sum(figures["frames"] for figures in self.figures),
            "seconds": round(time.monotonic() - started, 3),
            "provider": self._models.provider,
            "complete": complete,
            "identities": identities,
            "cameras": cameras,
            "settings": settings.model_dump(mode="json", by_alias=True),
        }
        self.folder.summary.write_text(json.dumps(summary, indent=2) + "\n")
        return summary


def _facts(settings: Settings, models: LoadedModels) -> dict[str, str]:
    facts = {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": settings.model_dump_json(by_alias=True),
    }
    for label, embedder in models.embedders.items():
        with embedder.model.path.open("rb") as file:
            facts[f"{label}_model_sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
    return facts

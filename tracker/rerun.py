"""Feeds a run's stored camera updates to a new associator, with no decoding and no inference."""

import logging
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tracker.errors import InputError
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.outputs.folder import RunFolder, claim_folder
from tracker.outputs.record import Record
from tracker.outputs.summary import Summary, write_summary
from tracker.settings import Settings
from tracker.site import Site
from tracker.store.reader import StoreReader
from tracker.store.updates import has_views, stored_updates
from tracker.yaml_file import apply_overrides, read_yaml, validate

_SITE_KEYS = ("links", "remember", "association", "mot")
_CAMERA_KEYS = ("homography", "ground", "frame_size", "points", "zones", "lines")
_NOT_REPEATED = ("events", "serve", "video", "mot", "keep_views", "cluster")

log = logging.getLogger(__name__)


def associate_again(
    run: Path,
    output: Path | None,
    overwrite: bool = False,
    sources: Path | None = None,
    overrides: Sequence[str] = (),
) -> tuple[Path, Summary]:
    """Write a complete new run. `sources` replaces the saved settings that bear on association."""
    started = time.monotonic()
    if output and output.resolve() == run.resolve():
        raise InputError(f"{output}: is the run to read; choose another output")
    with closing(StoreReader(RunFolder(run).store, steady=True)) as store:
        saved = store.settings.model_dump(mode="json", by_alias=True)
        settings = _settings(saved, sources, overrides)
        embedders = _embedders(store, run)
        if store.db.execute("SELECT 1 FROM tracklets WHERE corrected_from").fetchone():
            log.warning("%s: its operator's corrections stay there, and are not repeated", run)
        with claim_folder(output, overwrite) as folder:
            record = Record(folder, settings, embedders, store.origin)
            with closing(Site(settings, embedders, record)) as site:
                for update in stored_updates(store, settings.names):
                    site.take(update)
            seconds = round(time.monotonic() - started, 3)
            facts = {"seconds": seconds, "provider": None, "complete": True}
            return folder.path, write_summary(folder, settings, record.figures, **facts)


def _settings(saved: dict[str, Any], sources: Path | None, overrides: Sequence[str]) -> Settings:
    values: dict[str, Any] = {k: v for k, v in saved.items() if k not in _NOT_REPEATED}
    if sources:
        given = validate(Settings, read_yaml(sources), sources).model_dump(
            mode="json", by_alias=True
        )
        cameras = {camera["name"]: camera for camera in given["cameras"]}
        names = [camera["name"] for camera in values["cameras"]]
        if set(cameras) != set(names):
            raise InputError(f"{sources}: cameras: should be the run's own: {', '.join(names)}")
        values |= {key: given[key] for key in _SITE_KEYS}
        for index, camera in enumerate(values["cameras"]):
            camera |= {key: cameras[camera["name"]][key] for key in _CAMERA_KEYS}
            for key in ("start", "clock_offset", "fps", "ignore"):
                if camera[key] != cameras[camera["name"]][key]:
                    raise InputError(
                        f"{sources}: cameras[{index}].{key}: a change needs a full run"
                    )
    for override in overrides:
        key = override.partition("=")[0]
        path = key.replace("[", ".").replace("]", "").split(".")
        if path[0] not in _SITE_KEYS and not (
            path[0] == "cameras" and {*path[2:3]} & {*_CAMERA_KEYS}
        ):
            raise InputError(
                f"--set {key}: only {', '.join(_SITE_KEYS)} and a camera's "
                f"{', '.join(_CAMERA_KEYS)} can change without a full run"
            )
    apply_overrides(values, overrides)
    return validate(Settings, values, "--set")


def _embedders(store: StoreReader, run: Path) -> dict[Label, EmbedderFacts]:
    rows = store.db.execute("SELECT label, sha256, stranger_cosine FROM embedders").fetchall()
    embedders = {label: EmbedderFacts(*facts) for label, *facts in rows}
    if len(embedders) < len(rows):
        raise InputError(f"{run}: its embedder changed, and the two models' vectors do not compare")
    if not has_views(store):
        raise InputError(
            f"{run}: it did not store each crop's vector; run it with keep_views: true"
        )
    return embedders

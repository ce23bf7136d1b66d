"""Fills the settings from cams.yaml, or from a plain list of sources, and from the flags."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tracker.errors import InputError
from tracker.settings import Settings
from tracker.sources.address import is_device, is_url, locate
from tracker.sources.listing import list_sources
from tracker.weights import BUILT_IN, NO_MODEL
from tracker.yaml_file import apply_overrides, read_yaml, set_value, validate

_SUFFIXES = (".yaml", ".yml", ".yaml.txt", ".json")


def load_settings(
    sources: Sequence[str], overrides: Sequence[str] = (), flags: Mapping[str, object] = {}
) -> tuple[Settings, str]:
    """The settings, and the name of their origin for messages.

    `overrides` are `--set` arguments. `flags` maps dotted keys to values, and wins where it is
    not None. Paths in a file are relative to that file, and others to the working folder.
    """
    files = [each for each in sources if not is_url(each) and each.lower().endswith(_SUFFIXES)]
    if files and len(sources) > 1:
        raise InputError(f"--sources: {files[0]} must stand alone; list the other sources in it")
    if files:
        origin, folder = files[0], Path(files[0]).absolute().parent
        values = read_yaml(Path(origin))
        _locate_paths(values, folder)
    else:
        origin, folder = "--sources", Path.cwd()
        values = {"cameras": _name_cameras(sources)}
    apply_overrides(values, overrides)
    for key, value in flags.items():
        if value is not None:
            set_value(values, key, value)
    settings = validate(Settings, values, f"{origin} or --set" if overrides else origin)
    cameras = []
    for index, camera in enumerate(settings.cameras):
        try:
            cameras.append(
                camera.model_copy(update={"source": list_sources(camera.source, folder)})
            )
        except InputError as error:
            raise InputError(f"{origin}: cameras[{index}].source: {error}") from None
    return settings.model_copy(update={"cameras": cameras}), origin


def _locate_paths(values: dict[str, Any], folder: Path) -> None:
    cameras = values["cameras"] if isinstance(values.get("cameras"), list) else []
    places: list[tuple[Any, str]] = [
        (values.get("models"), key) for key in ("detector", "person", "vehicle")
    ]
    for section, key in [*places, *((camera, "detections") for camera in cameras)]:
        named = isinstance(section, dict) and isinstance(section.get(key), str)
        if named and section[key] not in (*BUILT_IN, NO_MODEL):
            section[key] = locate(section[key], folder)


def _name_cameras(sources: Sequence[str]) -> list[dict[str, str]]:
    """A file's camera is named after it, and any other after its place in the list."""
    cameras: dict[str, dict[str, str]] = {}
    for number, source in enumerate(sources, 1):
        streamed = is_url(source) or is_device(source)
        name = f"camera{number}" if streamed else Path(source).resolve().stem[:50] or "camera"
        while name.casefold() in cameras:
            name = f"{name}-{number}"
        cameras[name.casefold()] = {"name": name, "source": source}
    return list(cameras.values())

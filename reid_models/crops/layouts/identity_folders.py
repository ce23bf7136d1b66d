"""A folder for each identity, whole or divided into train/ and test/, or query/ and gallery/."""

import re
from collections.abc import Iterable
from pathlib import Path

from reid_models.crops.crop import UNKNOWN, Crop, CropSet
from reid_models.mot_sequences import subfolders
from tracker.errors import InputError
from tracker.sources.folder import list_images

LAYOUT = "a folder per identity"
PARTS = ("train", "val", "test", "query", "gallery")
_CAMERA_IN_NAME = re.compile(
    r"(?:^|[_\- ])(?:c|cam|camera)[_-]?(\d+)(?=s\d|[_\-. ])", re.IGNORECASE
)


def read_identity_folders(folder: Path) -> CropSet:
    """A crop's camera is its subfolder, or a part of its name such as `_c2` or `cam2`."""
    parts = {path.name.lower(): path for path in subfolders(folder) if path.name.lower() in PARTS}
    identities: dict[str, int] = {}
    cameras: dict[str, int] = {}
    found = {name: list(_pictures(path)) for name, path in (parts or {"all": folder}).items()}
    for name in sorted({camera for part in found.values() for _, _, camera in part if camera}):
        cameras[name] = len(cameras)
    crops = {
        name: [
            Crop(path, identities.setdefault(who, len(identities)), cameras.get(camera, UNKNOWN))
            for path, who, camera in part
        ]
        for name, part in found.items()
    }
    if not parts:
        return CropSet.all_against_all(LAYOUT, crops["all"])
    train = crops.get("train", [])
    if "query" in crops:
        gallery = crops.get("gallery", crops.get("test", []))
        return CropSet.of(LAYOUT, train, crops["query"], gallery)
    return CropSet.all_against_all(LAYOUT, train, crops.get("test", crops.get("val", [])))


def _pictures(folder: Path) -> Iterable[tuple[Path, str, str]]:
    """Each picture, with the names of its identity and camera."""
    identities = subfolders(folder)
    if not identities and (loose := list_images(folder)):
        raise InputError(f"{loose[0]}: has no identity; put each identity's pictures in a folder")
    for identity in identities:
        for path in list_images(identity):
            named = _CAMERA_IN_NAME.search(path.name)
            yield path, identity.name, f"c{int(named[1])}" if named else ""
        for camera in subfolders(identity):
            for path in list_images(camera):
                yield path, identity.name, camera.name

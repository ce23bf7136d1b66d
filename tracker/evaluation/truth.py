"""Recognises how ground truth is laid out, and reads the part that a run covers."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.evaluation import ai_city, mot_challenge
from tracker.evaluation.mot_text import camera_files, camera_name, read_tracks
from tracker.evaluation.protocols import AI_CITY, MOT15, PLAIN, Protocol
from tracker.evaluation.regions import REGION

_LABELS = "gt/gt.txt"


@dataclass(frozen=True, slots=True)
class Labels:
    """The truth of one camera or sequence."""

    path: Path
    rows: Floats
    length: int | None = None
    """In frames, where it is stated."""


@dataclass(frozen=True, slots=True)
class Truth:
    protocol: Protocol
    cameras: dict[str, Labels]
    """Under the names that the run gives them."""
    left_out: list[str] = field(default_factory=list)
    """A benchmark's cameras or sequences that are not in the run."""


def read_truth(path: Path, cameras: Collection[str], protocol: Protocol | None = None) -> Truth:
    """The truth for a run's `cameras`, with the protocol that its layout implies unless given."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if camera_files(path).keys().isdisjoint(cameras) and (sequences := _find_sequences(path)):
        return _from_sequences(path, sequences, cameras, protocol)
    if path.is_file():
        files = {camera_name(path.stem): path}
    elif not (files := camera_files(path) or camera_files(path, ".csv")):
        raise InputError(
            f"{path}: no truth here; expected a <camera>.txt for each camera, "
            f"folders that hold {_LABELS}, or AI City's text file"
        )
    tables = [f for name, f in files.items() if name not in cameras and ai_city.is_ai_city(f)]
    if len(tables) > 1:
        raise InputError(f"{path}: name one of its files: {', '.join(f.name for f in tables)}")
    if tables and files.keys().isdisjoint(cameras):
        labels = ai_city.read_ai_city(tables[0])
        names, left_out = _pair_names(path, labels, cameras, numbered=True)
        found = {ours: Labels(tables[0], labels[name]) for ours, name in names.items()}
        return Truth(protocol or AI_CITY, found, left_out)
    if path.is_file() and len(cameras) == 1:
        files = dict.fromkeys(cameras, path)
    for name, file in files.items():
        if name not in cameras:
            raise InputError(f'{file}: the run has no camera "{name}", only {", ".join(cameras)}')
    return Truth(protocol or PLAIN, {name: Labels(f, read_tracks(f)) for name, f in files.items()})


def _find_sequences(path: Path) -> dict[str, Path]:
    """Folders that hold gt/gt.txt: the one at or around `path`, or else the nearest below it."""
    whole = path.resolve()
    for folder in [whole, *whole.parents][:3]:
        if (labels := folder / _LABELS).is_file() and whole in (folder, labels.parent, labels):
            return {camera_name(folder.name): folder}
    sequences: dict[str, Path] = {}
    for depth in (1, 2, 3):
        for labels in sorted(path.glob("[!.]*/" * depth + _LABELS)):
            folder = labels.parents[1]
            if (first := sequences.setdefault(camera_name(folder.name), folder)) != folder:
                raise InputError(f"{path}: holds both {first} and {folder}; name one subset")
        if sequences:
            break
    return sequences


def _from_sequences(
    path: Path, sequences: Mapping[str, Path], cameras: Collection[str], protocol: Protocol | None
) -> Truth:
    if protocol is None and _is_city_flow(path, sequences):
        protocol = AI_CITY
    names, left_out = _pair_names(path, sequences, cameras, numbered=protocol is AI_CITY)
    found = {}
    for ours, name in names.items():
        file = sequences[name] / _LABELS
        found[ours] = Labels(
            file, read_tracks(file), mot_challenge.sequence_length(file.parents[1])
        )
    if protocol is None:
        implied = {
            mot_challenge.protocol_of(names[ours], labels.rows)
            for ours, labels in found.items()
            if len(labels.rows)
        }
        if len(implied) > 1:
            mixed = " and ".join(sorted(one.name for one in implied))
            raise InputError(f"{path}: mixes sequences of {mixed}; choose with --protocol")
        protocol = next(iter(implied), MOT15)
    return Truth(protocol, found, left_out)


def _is_city_flow(path: Path, sequences: Mapping[str, Path]) -> bool:
    """AI City's cameras are laid out as MOTChallenge's sequences are, but share their IDs."""
    if any((folder / REGION).is_file() for folder in sequences.values()):
        return True
    if not all(re.fullmatch(r"c\d{3}", name) for name in sequences):
        return False
    if any((folder / "seqinfo.ini").is_file() for folder in sequences.values()):
        raise InputError(
            f"{path}: named as AI City's cameras, which share IDs, but with the seqinfo.ini of "
            "MOTChallenge's sequences, which do not; choose with --protocol"
        )
    return True


def _pair_names(
    path: Path, labelled: Collection[str], cameras: Collection[str], numbered: bool
) -> tuple[dict[str, str], list[str]]:
    """The benchmark's name for each camera of the run that it labels, and its other names."""
    if numbered:
        ours, theirs = ai_city.by_number(cameras), ai_city.by_number(labelled)
        names = {ours[number]: name for number, name in theirs.items() if number in ours}
    else:
        names = {name: name for name in labelled if name in cameras}
        if len(labelled) == len(cameras) == 1:
            names = dict(zip(cameras, labelled, strict=True))
    if not names:
        raise InputError(
            f"{path}: labels {', '.join(labelled)}, but the run has {', '.join(cameras)}; "
            "name the cameras as the truth does"
        )
    return names, [name for name in labelled if name not in names.values()]

"""MOTChallenge's sequences, and its rules for classes and distractors."""

import re
from pathlib import Path

import numpy as np

from tracker.boxes import Floats
from tracker.errors import InputError
from tracker.evaluation.matching import MIN_OVERLAP, Pair, best_pairs, by_frame
from tracker.evaluation.mot_text import CLASS, FLAG
from tracker.evaluation.protocols import MOT15, MOT17, MOT20, Protocol
from tracker.evaluation.table import read_text

_PEDESTRIAN = 1
_CLASSES = range(1, 14)


def protocol_of(name: str, rows: Floats) -> Protocol:
    """MOT15 has -1 or a world position where the later years have a class."""
    classes = rows[:, CLASS]
    if (classes % 1).any() or not np.isin(classes, _CLASSES).any():
        return MOT15
    return MOT20 if name.upper().startswith("MOT20") else MOT17


def sequence_length(folder: Path) -> int | None:
    """The number of frames that the sequence's seqinfo.ini states."""
    info = folder / "seqinfo.ini"
    found = info.is_file() and re.search(r"(?im)^\s*seqLength\s*=\s*(\d+)", read_text(info))
    return int(found[1]) if found else None


def check_classes(path: Path, rows: Floats, protocol: Protocol) -> None:
    for unknown in np.setdiff1d(rows[:, CLASS], _CLASSES):
        raise InputError(
            f"{path}: {protocol.name} needs a class from 1 to 13 as the eighth value, not "
            f"{unknown:g}; for truth without its classes, use --protocol mot15"
        )


def select(pair: Pair, protocol: Protocol) -> Pair:
    """The boxes that count."""
    truth, result = pair
    counted = truth[:, FLAG] != 0
    if not protocol.distractors:
        return Pair(truth[counted], result)
    distracting = np.isin(truth[:, CLASS], protocol.distractors)
    kept = np.ones(len(result), bool)
    # Every true box competes, so a pedestrian in front of a distractor keeps their match.
    for expected, found, overlaps in by_frame(pair):
        close = overlaps >= MIN_OVERLAP - np.finfo(float).eps
        rows, columns = best_pairs(overlaps * close)
        kept[found[columns[distracting[expected[rows]]]]] = False
    return Pair(truth[counted & (truth[:, CLASS] == _PEDESTRIAN)], result[kept])

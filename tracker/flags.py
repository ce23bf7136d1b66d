"""The flags that the commands on a run's folder share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tracker.inference.metadata import LABELS
from tracker.outputs.folder import RunFolder


def add_run(flags: ArgumentParser) -> None:
    def folder(text: str) -> RunFolder:
        return RunFolder(Path(text))

    flags.add_argument("--run", type=folder, required=True, metavar="DIR", help="the run's folder")


def add_selection(flags: ArgumentParser) -> None:
    add = flags.add_argument
    add("--class", dest="label", choices=LABELS, help="default: both")
    add("--camera", metavar="NAME", help="default: all")
    for flag in ("--since", "--until"):
        add(flag, metavar="TIME", help="into the run, as in 90 or 15m, or a date and time")


def selection_of(given: Namespace) -> dict[str, Any]:
    return {key: getattr(given, key) for key in ("label", "camera", "since", "until")}


def add_models(flags: ArgumentParser) -> None:
    add = flags.add_argument
    add("--detector", type=Path, metavar="M", help="for whole pictures; default: the run's")
    for label in LABELS:
        add(f"--{label}-model", type=Path, metavar="M", help="the run's own, if it has moved")
    add("--reranker", type=Path, metavar="M", help="an SGGNN that reorders the best matches")


def models_of(given: Namespace) -> dict[str, Path]:
    paths: dict[str, Path | None] = {label: getattr(given, f"{label}_model") for label in LABELS}
    paths |= {"detector": given.detector, "reranker": given.reranker}
    return {key: path for key, path in paths.items() if path}

"""The folder that a training run writes, and resumes from."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile
from operator import itemgetter
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from reid_models.checkpoint import FINAL_NAME, Checkpoint, read_checkpoint
from reid_models.recipe import Recipe
from tracker.errors import InputError

# These change no result, so a resumed run may set them differently.
FREE_ON_RESUME = ("workers", "save_seconds")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.final = path / FINAL_NAME
        self.latest = path / "resume.safetensors"
        self._recipe = path / "recipe.yaml"
        self._log = path / "metrics.jsonl"
        self._logged_cpu_seconds = time.process_time()

    def after_stage(self, name: str) -> Path:
        return self.path / f"stage-{name}.safetensors"

    def saved_state(self, recipe: Recipe, resume: bool) -> Checkpoint | None:
        """What to resume from, if anything. Refuses to disturb another run."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path}: is a file; --output takes a folder")
        if not any(self.path.glob("[!.]*")):
            return None
        if not (resume and self._recipe.exists()):
            cure = "add --resume, or choose" if self._recipe.exists() else "choose"
            raise InputError(f"{self.path}: already in use; {cure} another --output")
        saved = next((path for path in (self.final, self.latest) if path.exists()), None)
        if saved is None:
            return None
        checkpoint = read_checkpoint(saved)
        before = dict(_leaves(checkpoint.recipe().model_dump(mode="json")))
        now = dict(_leaves(recipe.model_dump(mode="json")))
        for key, value in now.items():
            if key not in FREE_ON_RESUME and before.get(key) != value:
                raise InputError(
                    f"{saved}: was trained with {key}={before.get(key)}, not {value}; "
                    f"resume with {self._recipe}, or choose another --output"
                )
        return checkpoint

    @contextmanager
    def claimed(self, recipe: Recipe, saved: Checkpoint | None) -> Iterator[None]:
        """Hold the folder against other runs, with the recipe saved and the log up to `saved`."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self.path}: another run is training here") from None
        with lock:
            text = yaml.safe_dump(recipe.model_dump(mode="json"), sort_keys=False)
            self._recipe.write_text(text, encoding="utf-8")
            self._cut_log(saved)
            yield

    def log(self, entry: Mapping[str, Any]) -> None:
        """Append a line, with the CPU time that this process has used since the last one."""
        before, self._logged_cpu_seconds = self._logged_cpu_seconds, time.process_time()
        spent = round(self._logged_cpu_seconds - before, 3)
        with self._log.open("a") as file:
            print(json.dumps({**entry, "cpu_seconds": spent}), file=file)

    def _cut_log(self, saved: Checkpoint | None) -> None:
        """Drop the lines of the steps that a kill undid."""
        with self._log.open("a+b") as file:
            file.seek(0)
            kept = 0
            if saved and saved.header.position:
                last = (saved.header.stage, saved.header.position.step)
                for line in takewhile(lambda line: line.endswith(b"\n"), file):
                    kept += len(line)
                    if itemgetter("stage", "step")(json.loads(line)) == last:
                        break
            file.truncate(kept)


def _leaves(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value

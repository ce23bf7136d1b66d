"""The one training loop.

Every random draw is seeded by where it happens (stage, epoch, batch), never by what came before.
A run resumed from its weights, optimiser state and position is therefore exact.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress, TextColumn
from torch.utils.data import DataLoader, Dataset

from reid_models.checkpoint import (
    Checkpoint,
    Position,
    load_weights,
    read_checkpoint,
    write_checkpoint,
)
from reid_models.method import Batch, Epoch, Losses, Method, Sizes, Stage
from reid_models.methods import method_named
from reid_models.recipe import Recipe, Schedule
from reid_models.training import processes
from reid_models.training.optimisers import StageOptimisers, rate_factor
from reid_models.training.run_folder import RunFolder
from tracker.errors import InputError

PLAN, HOOK, LOAD, STEP = range(4)
"""The separate streams of random numbers."""
CPU = torch.device("cpu")


def train(
    recipe: Recipe,
    folders: Sequence[Path],
    output: Path,
    resume: bool = False,
    device: torch.device = CPU,
) -> Path:
    """Train through every stage, and return the final checkpoint's path."""
    kind = method_named(recipe.method)
    if not (recipe.start_from or any(map(_length, recipe.stages.values()))):
        raise InputError("stages: all have a length of 0, so there is nothing to train")
    folder = RunFolder(output)
    saved = folder.saved_state(recipe, resume)
    if saved and saved.path == folder.final:
        return folder.final
    data, sizes = kind.read_data(recipe, folders)
    method = _starting_point(kind, recipe, sizes, saved).to(device)
    processes.wait_for_all()  # Nobody writes to the folder until all have looked at it.
    if processes.rank() > 0:
        _train_stages(method, data, folder, saved)
        return folder.final
    with folder.claimed(recipe, saved):
        _train_stages(method, data, folder, saved)
        with torch.no_grad():
            method.eval().finish(data)
        write_checkpoint(folder.final, method)
        folder.latest.unlink(missing_ok=True)
    return folder.final


def _train_stages(
    method: Method, data: object, folder: RunFolder, saved: Checkpoint | None
) -> None:
    first = method.stage_names.index(method.stage) if saved else 0
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}"))
    with Progress(*columns, console=Console(stderr=True), disable=processes.rank() > 0) as bar:
        for number, stage in list(enumerate(method.stages(data)))[first:]:
            schedule = method.recipe.stages[stage.name]
            if _length(schedule):
                run = _StageRun(method, stage, number, schedule, folder, bar)
                run.train(saved if number == first else None)


def _starting_point(
    kind: type[Method], recipe: Recipe, sizes: Sizes, saved: Checkpoint | None
) -> Method:
    torch.manual_seed(recipe.seed)
    method = kind(recipe, sizes, pretrained=not (saved or recipe.start_from))
    if saved:
        if saved.header.sizes != sizes:
            raise InputError(
                f"{saved.path}: was trained on other data ({saved.header.sizes}, now {sizes}); "
                "give the same --data"
            )
        if saved.header.position and saved.header.position.processes != processes.count():
            raise InputError(
                f"{saved.path}: was trained by {saved.header.position.processes} processes; "
                "resume it with as many"
            )
        load_weights(method, saved)
        method.stage = saved.header.stage
    elif recipe.start_from:
        start = read_checkpoint(Path(recipe.start_from))
        stale = kind.finish_bound + (() if start.header.sizes == sizes else kind.data_bound)
        load_weights(method, start, skip=stale)
        method.stage = start.header.stage
    return method


def _length(schedule: Schedule) -> int:
    return (schedule.epochs or 0) if schedule.steps is None else schedule.steps


@dataclass(frozen=True)
class _Batches(Dataset[Batch]):
    """This process's share of an epoch, by step."""

    epoch: Epoch
    seed: tuple[int, ...]
    rank: int
    processes: int

    def __getitem__(self, step: int) -> Batch:
        slot = step * self.processes + self.rank
        return self.epoch.load(slot % self.epoch.batches, np.random.default_rng((*self.seed, slot)))


class _StageRun:
    def __init__(
        self,
        method: Method,
        stage: Stage,
        number: int,
        schedule: Schedule,
        folder: RunFolder,
        bar: Progress,
    ) -> None:
        self._method = method
        self._stage = stage
        self._seed = (method.recipe.seed, number)
        self._schedule = schedule
        self._folder = folder
        self._bar = bar
        self._optimisers = StageOptimisers(method, stage, schedule)
        self._at = Position(processes=processes.count())
        self._saved_at = time.monotonic()

    def train(self, saved: Checkpoint | None) -> None:
        self._method.stage = self._stage.name
        if saved and saved.header.position:
            self._at = saved.header.position
            if self._at.done:
                return
            self._optimisers.restore(saved.optimiser)
            if self._at.scaler:
                self._optimisers.scaler.load_state_dict(self._at.scaler)
        else:
            self._run_hook(self._stage.begin)
        task = self._bar.add_task(self._stage.name, total=1, note="")
        while not self._at.done:
            for progress, loss in self._train_epoch():
                self._bar.update(task, completed=progress, note=f"loss {loss:.3f}")
        if processes.rank() == 0:
            write_checkpoint(self._folder.after_stage(self._stage.name), self._method)
            write_checkpoint(self._folder.latest, self._method, self._at)

    def _train_epoch(self) -> Iterator[tuple[float, float]]:
        """Run what is left of the epoch, yielding the stage's progress and the loss each step."""
        at, schedule = self._at, self._schedule
        if at.epoch_step == 0:
            self._run_hook(lambda: self._stage.begin_epoch(at.epoch))
        epoch = self._stage.epoch(at.epoch, np.random.default_rng((*self._seed, PLAN, at.epoch)))
        if not epoch.batches:
            raise InputError(f"stages.{self._stage.name}: too little data for one batch")
        steps = math.ceil(epoch.batches / processes.count())
        end = steps
        if schedule.steps is not None:
            end = min(steps, at.epoch_step + schedule.steps - at.step)
        loader = DataLoader(
            _Batches(epoch, (*self._seed, LOAD, at.epoch), processes.rank(), processes.count()),
            batch_size=None,
            sampler=range(at.epoch_step, end),
            num_workers=self._method.recipe.workers,
            pin_memory=self._method.device.type == "cuda",
        )
        share = 1 / _length(schedule) / (steps if schedule.steps is None else 1)
        self._optimisers.enter_training_mode()
        for batch in loader:
            behind = at.epoch * steps + at.epoch_step if schedule.steps is None else at.step
            factor = rate_factor(schedule, at.step, at.epoch, (behind + 0.5) * share)
            self._seed_torch(STEP, at.step, processes.rank())
            losses = self._optimisers.step(_on_device(batch, self._method.device), factor)
            at.step += 1
            loss = self._record(losses, factor)
            at.epoch_step += 1
            if at.epoch_step == steps:
                at.epoch, at.epoch_step = at.epoch + 1, 0
            at.done = (at.epoch if schedule.steps is None else at.step) == _length(schedule)
            self._save_if_due()
            yield (behind + 1) * share, loss

    def _record(self, losses: Losses, factor: float) -> float:
        values = processes.average(torch.stack(list(losses.values()))).tolist()
        total = sum(values)
        if not math.isfinite(total):
            raise InputError(
                f"stages.{self._stage.name}: the loss became {total} at step {self._at.step}; "
                "lower the rate, or set optimiser.clip_norm"
            )
        if processes.rank() == 0:
            self._folder.log(
                {
                    "stage": self._stage.name,
                    "epoch": self._at.epoch + 1,
                    "step": self._at.step,
                    "rate": self._schedule.rate * factor,
                    "loss": total,
                    "losses": dict(zip(losses, values, strict=True)),
                }
            )
        return total

    def _save_if_due(self) -> None:
        due = time.monotonic() - self._saved_at >= self._method.recipe.save_seconds
        if due and not self._at.done and processes.rank() == 0:
            self._at.scaler = self._optimisers.scaler.state_dict()
            write_checkpoint(self._folder.latest, self._method, self._at, self._optimisers.state())
            self._saved_at = time.monotonic()

    def _run_hook(self, hook: Callable[[], None]) -> None:
        processes.copy_from_first(self._method)
        self._seed_torch(HOOK, self._at.epoch)
        self._method.eval()
        with torch.no_grad():
            hook()
        processes.copy_from_first(self._method)

    def _seed_torch(self, *place: int) -> None:
        torch.manual_seed(int(np.random.SeedSequence((*self._seed, *place)).generate_state(1)[0]))


def _on_device(value: Any, device: torch.device) -> Any:
    if isinstance(value, torch.Tensor):
        return value.to(device, non_blocking=True)
    if isinstance(value, Mapping):
        return {key: _on_device(item, device) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_on_device(item, device) for item in value]
    return value

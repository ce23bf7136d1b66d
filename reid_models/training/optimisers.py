"""A stage's optimisers: what they train, at what rate, and their state as plain tensors."""

import math
from collections.abc import Iterable, Mapping
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from reid_models.method import Batch, Losses, Method, Stage
from reid_models.recipe import OptimiserSettings, Schedule
from reid_models.training import processes
from reid_models.training.depthwise import FastDepthwise
from tracker.errors import InputError


def rate_factor(schedule: Schedule, step: int, epoch: int, progress: float) -> float:
    """The share of the full rate. `progress` is the middle of this step, from 0 to 1."""
    elapsed = step if schedule.epochs is None else epoch
    factor = 0.1 ** sum(elapsed >= drop for drop in schedule.drops)
    if progress < schedule.warmup:
        return factor * progress / schedule.warmup
    if schedule.cosine:
        cooled = (progress - schedule.warmup) / (1 - schedule.warmup)
        return factor * (1 + math.cos(math.pi * cooled)) / 2
    return factor


class StageOptimisers:
    def __init__(self, method: Method, stage: Stage, schedule: Schedule) -> None:
        self._method = method
        self._stage = stage
        self._on_cpu = method.device.type == "cpu"
        self._frozen = [*stage.frozen, *method.always_frozen()]
        if schedule.backbone_rate == 0:
            self._frozen += method.backbone_modules()
        fixed = set(_parameters(self._frozen))
        self._trained = [
            [parameter for parameter in _parameters(update.trains) if parameter not in fixed]
            for update in stage.updates
        ]
        if not all(self._trained):
            raise InputError(f"stages.{stage.name}: everything is frozen; nothing is left to train")
        self._optimisers = [self._optimiser(trained, schedule) for trained in self._trained]
        recipe = method.recipe
        self._mixed = recipe.cpu_bfloat16 if self._on_cpu else recipe.mixed_precision
        # bfloat16 has float32's range. Older GPUs lack it, and need float16 with a scaled loss.
        bfloat = self._on_cpu or torch.cuda.is_bf16_supported(False)
        self._precision = torch.bfloat16 if bfloat else torch.float16
        self.scaler = torch.amp.GradScaler(method.device.type, enabled=self._mixed and not bfloat)

    def enter_training_mode(self) -> None:
        self._method.eval()
        for update in self._stage.updates:
            for module in update.trains:
                module.train()
        for module in self._frozen:
            module.eval()
        self._method.requires_grad_(False)

    def step(self, batch: Batch, factor: float) -> Losses:
        """Run every update on one batch, at `factor` times the full rate."""
        report: Losses = {}
        clip_norm = self._method.recipe.optimiser.clip_norm
        for update, trained, optimiser in zip(
            self._stage.updates, self._trained, self._optimisers, strict=True
        ):
            _track_gradients(trained, True)
            with (
                torch.autocast(self._method.device.type, self._precision, enabled=self._mixed),
                FastDepthwise() if self._on_cpu else nullcontext(),
            ):
                losses = update.losses(batch)
            self.scaler.scale(
                torch.stack([loss.float() for loss in losses.values()]).sum()
            ).backward()
            processes.average_gradients(trained)
            self.scaler.unscale_(optimiser)
            if clip_norm:
                nn.utils.clip_grad_norm_(trained, clip_norm)
            for group in optimiser.param_groups:
                group["lr"] = group["full_rate"] * factor
            self.scaler.step(optimiser)
            optimiser.zero_grad()
            _track_gradients(trained, False)
            report |= {name: loss.detach().float() for name, loss in losses.items()}
        self.scaler.update()
        with torch.no_grad():
            self._stage.after_step()
        return report

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}/{index}/{name}": value
            for number, optimiser in enumerate(self._optimisers)
            for index, values in optimiser.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        saved = [optimiser.state_dict() for optimiser in self._optimisers]
        for key, value in state.items():
            number, index, name = key.split("/")
            saved[int(number)]["state"].setdefault(int(index), {})[name] = value
        for optimiser, own in zip(self._optimisers, saved, strict=True):
            optimiser.load_state_dict(own)

    def _optimiser(self, trained: list[nn.Parameter], schedule: Schedule) -> torch.optim.Optimizer:
        settings: OptimiserSettings = self._method.recipe.optimiser
        backbone = set(_parameters(self._method.backbone_modules()))
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for parameter in trained:
            rate = (parameter in backbone and schedule.backbone_rate) or schedule.rate
            # AdamW's decay is strong enough to hurt biases and normalisation scales.
            exempt = settings.kind == "adamw" and parameter.ndim < 2
            groups.setdefault((rate, 0 if exempt else settings.weight_decay), []).append(parameter)
        listed = [
            {"params": members, "lr": rate, "full_rate": rate, "weight_decay": decay}
            for (rate, decay), members in groups.items()
        ]
        if settings.kind == "sgd":
            return torch.optim.SGD(listed, momentum=settings.momentum, nesterov=settings.nesterov)
        kind = torch.optim.AdamW if settings.kind == "adamw" else torch.optim.Adam
        return kind(listed, betas=(settings.momentum, 0.999), fused=self._on_cpu or None)


def _parameters(modules: Iterable[nn.Module]) -> list[nn.Parameter]:
    return list(nn.ModuleList(modules).parameters())


def _track_gradients(parameters: Iterable[nn.Parameter], tracked: bool) -> None:
    for parameter in parameters:
        parameter.requires_grad_(tracked)

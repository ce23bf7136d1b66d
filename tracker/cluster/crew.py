"""Splits the cameras into groups, and asks Ray for a worker for each."""

import math
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import ray

from tracker.cluster.group_feed import GroupFeed, WorkerLostError, answer_of, check_greeting
from tracker.cluster.worker import Greeting, Worker
from tracker.errors import InputError
from tracker.feeds.feed import Order, Watcher
from tracker.inference.models import LoadedModels
from tracker.outputs.figures import CameraFigures
from tracker.settings import Models, Settings
from tracker.settings.services import Events

_START_SECONDS = 120


class Crew:
    """Making one waits until every worker has loaded the same models as `models`."""

    def __init__(self, settings: Settings, models: LoadedModels) -> None:
        assert settings.cluster
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        nodes = [resources for resources in nodes if resources.get("CPU")]
        with_gpus = [resources for resources in nodes if resources.get("GPU")]
        uses_gpus = bool(with_gpus) and settings.device != "cpu"
        if not (nodes := with_gpus if uses_gpus else nodes):
            raise InputError("--cluster: no node offers a CPU")
        cameras = len(settings.cameras)
        count = min(max(math.ceil(cameras / settings.cluster.group), len(nodes)), cameras)
        self._groups = [each.tolist() for each in np.array_split(np.arange(cameras), count)]
        actor = ray.remote(Worker).options(
            num_cpus=share_of([node["CPU"] for node in nodes], count),
            num_gpus=share_of([node["GPU"] for node in nodes], count) if uses_gpus else 0,
            max_restarts=-1,
            scheduling_strategy="SPREAD",
        )
        self._workers = [actor.remote(_for_workers(settings)) for _ in self._groups]
        self._expected = Greeting.of(models)
        self.provider = ", ".join(sorted({each.provider or "" for each in self._greet()})) or None

    def feeds(
        self,
        orders: Sequence[Order],
        now: Callable[[], float] | None,
        figures: Sequence[CameraFigures],
        watchers: Mapping[int, Sequence[Watcher]],
    ) -> list[GroupFeed]:
        return [
            GroupFeed(worker, self._expected, [orders[c] for c in group], now, figures, watchers)
            for worker, group in zip(self._workers, self._groups, strict=True)
        ]

    def _greet(self) -> list[Greeting]:
        deadline = time.monotonic() + _START_SECONDS
        calls = [worker.greet.remote() for worker in self._workers]  # type: ignore[attr-defined]
        try:
            greetings = [answer_of(call, lambda: time.monotonic() > deadline) for call in calls]
        except WorkerLostError:
            raise InputError(
                "--cluster: a worker did not start; every node needs the tracker installed, "
                "and `ray status` should show free CPUs"
            ) from None
        for greeting in greetings:
            check_greeting(greeting, self._expected)
        return greetings


def share_of(amounts: Sequence[float], workers: int) -> float:
    """How much of a CPU or GPU a worker asks for, given how many each node has: so little that
    all still fit once the largest node is lost. Ray reserves it, and sets no limit."""
    spare = sum(amounts) - max(amounts) or amounts[0]
    return math.floor(1000 / math.ceil(workers / spare)) / 1000


def _for_workers(settings: Settings) -> Settings:
    """With paths that hold in any working folder, and without the secrets of the site's side."""
    models = Models.model_validate(settings.models.model_dump())
    changes = {"models": models, "token": None, "events": Events()}
    return settings.model_copy(update=changes)

"""Training on several processes under torchrun. With one process, all of this does nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import torch
import torch.distributed as dist
from torch import Tensor, nn

from tracker.errors import InputError

DeviceName = Literal["auto", "cpu", "cuda"]


def choose_device(name: DeviceName) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: PyTorch finds no CUDA GPU; use --device cpu")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    """Join the other processes, if torchrun started several."""
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield
        return
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield
    finally:
        dist.destroy_process_group()


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def wait_for_all() -> None:
    if count() > 1:
        dist.barrier()


def copy_from_first(module: nn.Module) -> None:
    """Give every process the first one's weights and buffers."""
    if count() > 1:
        for tensor in module.state_dict().values():
            dist.broadcast(tensor, src=0)


def average(values: Tensor) -> Tensor:
    """The mean over processes, in place."""
    if count() > 1:
        dist.all_reduce(values)
        values /= count()
    return values


def average_gradients(parameters: Sequence[nn.Parameter]) -> None:
    """Average in one exchange. A parameter that no process used keeps no gradient.

    DistributedDataParallel expects one forward pass and one fixed set of parameters a step, which
    alternating updates do not have.
    """
    if count() == 1:
        return
    used = parameters[0].new_tensor([parameter.grad is not None for parameter in parameters])
    pieces = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
    flat = average(torch.cat([*(piece.flatten() for piece in pieces), used]))
    *means, used = flat.split([*(piece.numel() for piece in pieces), len(parameters)])
    for parameter, mean, share in zip(parameters, means, used.tolist(), strict=True):
        parameter.grad = (
            torch.empty_like(parameter).copy_(mean.view_as(parameter)) if share else None
        )


def gather(rows: Tensor) -> Tensor:
    """Every process's rows, joined in rank order, without gradients. Their numbers may differ."""
    rows = rows.detach()
    if count() == 1:
        return rows
    lengths = [torch.zeros((), dtype=torch.long, device=rows.device) for _ in range(count())]
    dist.all_gather(lengths, torch.tensor(len(rows), device=rows.device))
    padded = rows.new_zeros((max(1, *map(int, lengths)), *rows.shape[1:]))
    padded[: len(rows)] = rows
    parts = [torch.empty_like(padded) for _ in lengths]
    dist.all_gather(parts, padded)
    return torch.cat([part[:length] for part, length in zip(parts, lengths, strict=True)])

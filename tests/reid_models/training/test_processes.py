"""Starts itself under torchrun, as two CPU processes on the loopback interface."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import torch

from reid_models.checkpoint import read_checkpoint
from reid_models.training import loop, processes
from tests.reid_models.toy_crops import changed_weights, make_market, toy_recipe

ROOT = Path(__file__).parents[3]
# An epoch of 30 crops is four batches: two steps for two processes.
RECIPE = ("vami", "save_seconds=0", "stages.features={epochs: 2, rate: 0.001}")


def one_process(folder):
    rank = processes.rank()
    used, one_sided, unused = (torch.nn.Parameter(torch.zeros(1)) for _ in range(3))
    (used * (1 + 2 * rank) + (4 * one_sided if rank else 0)).backward()
    processes.average_gradients([used, one_sided, unused])
    report = {
        "gradients": [used.grad.item(), one_sided.grad.item(), unused.grad],
        "gathered": processes.gather(torch.full((2 * rank,), 7)).tolist(),
        "crops": [],
    }
    step = loop.StageOptimisers.step

    def watched(self, batch, factor):
        if len(report["crops"]) == 3 and "stopped" not in report:
            report["stopped"] = True
            raise KeyboardInterrupt
        report["crops"].append(batch["index"].tolist())
        losses = step(self, batch, factor)
        report["weights"] = sum(p.sum().item() for p in self._method.parameters())
        return losses

    loop.train(toy_recipe(*RECIPE), [folder / "data"], folder / "whole")
    loop.StageOptimisers.step = watched
    try:
        loop.train(toy_recipe(*RECIPE), [folder / "data"], folder / "cut")
    except KeyboardInterrupt:
        processes.wait_for_all()
        loop.train(toy_recipe(*RECIPE), [folder / "data"], folder / "cut", resume=True)
    (folder / f"{rank}.json").write_text(json.dumps(report))


def test_two_processes_share_the_data_stay_in_step_and_resume_exactly(tmp_path):
    make_market(tmp_path / "data")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    address = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1], "PYTHONPATH": str(ROOT)}
    command = [*torchrun, *address, __file__, tmp_path]
    subprocess.run(command, env=os.environ | loopback, check=True, timeout=300)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    assert first["gradients"] == second["gradients"] == [2, 2, None]
    assert first["gathered"] == second["gathered"] == [7, 7]
    first_epoch = first["crops"][:2] + second["crops"][:2]
    assert {crop for batch in first_epoch for crop in batch} == set(range(30))
    assert first["stopped"]
    assert first["weights"] == second["weights"]
    whole, cut = (read_checkpoint(tmp_path / name).weights for name in ("whole", "cut"))
    assert not changed_weights(whole, cut)


if __name__ == "__main__":
    with processes.joined(torch.device("cpu")):
        one_process(Path(sys.argv[1]))

"""`--cluster` on two real Ray nodes on loopback. The second check needs mediamtx and ffmpeg.

same      whether a replay's MOT text is the same as a single process's, and how long each takes
failures  a worker and then a node are killed under four live cameras
"""

import json
import os
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.live import rtsp_site, streamable
from benchmarks.scenes import parse_flags, run
from benchmarks.servers import RtspServer
from benchmarks.service import Service
from tracker.cluster.connection import private_cluster
from tracker.store.reader import StoreReader

# As docs/cluster.md starts the head. By default Ray takes 15 s or more to miss a node.
_HEALTH_CHECKS = {
    "health_check_period_ms": 1000,
    "health_check_timeout_ms": 2000,
    "health_check_failure_threshold": 3,
}
_OBJECT_STORE_BYTES = 100 << 20
_CHECKS = ("same", "failures")


class TwoNodes:
    def __init__(self) -> None:
        from ray.cluster_utils import Cluster

        self._cluster = Cluster()
        node: dict[str, Any] = {"num_cpus": 1, "object_store_memory": _OBJECT_STORE_BYTES}
        self._cluster.add_node(include_dashboard=False, _system_config=_HEALTH_CHECKS, **node)
        self._second = self._cluster.add_node(**node)
        self.flags = ["--cluster", self._cluster.address]

    def workers(self) -> list[tuple[int, bool]]:
        """Each living one's process ID, and whether it is on the second node."""
        return [
            (actor["Pid"], actor["Address"]["NodeID"] == self._second.node_id)
            for actor in self._cluster.global_state.actor_table(None).values()
            if actor["State"] == "ALIVE"
        ]

    def kill_worker(self) -> None:
        os.kill(next(pid for pid, second in self.workers() if second), signal.SIGKILL)

    def kill_node(self) -> None:
        if not any(second for _, second in self.workers()):
            raise RuntimeError("the second node has no worker to lose")
        self._second.kill_all_processes(check_alive=False, allow_graceful=False)

    def close(self) -> None:
        self._cluster.shutdown()


@contextmanager
def two_nodes() -> Iterator[TwoNodes]:
    with private_cluster(), closing(TwoNodes()) as nodes:
        yield nodes


def mot_text(folder: Path) -> dict[Path, str]:
    return {path.relative_to(folder): path.read_text() for path in folder.glob("mot*/*/*.txt")}


def same(nodes: TwoNodes, site: Path, folder: Path, flags: list[str]) -> dict[str, Any]:
    ways = {"alone": flags, "cluster": [*flags, *nodes.flags]}
    runs = {way: run("run", folder / way, "--sources", site, *own) for way, own in ways.items()}
    alone, spread = (mot_text(folder / way) for way in ways)
    return {
        "rows": sum(text.count("\n") for text in alone.values()),
        "identical": alone == spread,
        **{f"{way}_seconds": summary["seconds"] for way, summary in runs.items()},
    }


def failures(
    nodes: TwoNodes, server: RtspServer, video: Path, folder: Path, flags: list[str]
) -> dict[str, Any]:
    names = [f"camera{index}" for index in range(4)]
    flags = [*flags, *nodes.flags, "--set", "mot=true", "cluster.group=1"]
    site, earlier, kills = rtsp_site(server, folder, names), [], []
    with server.publish(video, names), Service(site, folder / "failures", flags) as service:
        for name in names:
            service.wait_for("camera_up", camera=name)
        for kill in (nodes.kill_worker, nodes.kill_node):
            time.sleep(4)
            earlier.append((service.published(), mot_text(service.folder)))
            ups, downs = (service.count(kind) for kind in ("camera_up", "camera_down"))
            kill()
            kills.append(service.wait_for("camera_down", downs + 1)["seconds"])
            service.wait_for("camera_up", ups + 1)
            time.sleep(1)
            service.wait_for("camera_up", ups + service.count("camera_down") - downs)
        time.sleep(3)
        service.finish()
    events, text = service.published(), mot_text(service.folder)
    stages = zip(("worker", "node"), kills, [kills[1] - 1, np.inf], strict=True)
    return {
        **{name: _pauses(service.folder, events, names, *span) for name, *span in stages},
        "nothing_lost": all(
            events[: len(told)] == told and all(text[p].startswith(t) for p, t in shown.items())
            for told, shown in earlier
        ),
        "nothing_repeated": [each["sequence"] for each in events] == [*range(1, len(events) + 1)]
        and all(_frames_run_on(own) for own in text.values()),
    }


def _pauses(
    folder: Path, events: list[dict[str, Any]], names: list[str], killed: float, until: float
) -> dict[str, float]:
    """The longest time between two tracked frames, for the cameras that were lost and the rest."""
    downs = (each for each in events if each["kind"] == "camera_down")
    lost = {each["camera"] for each in downs if killed - 1 <= each["seconds"] < until}
    with closing(StoreReader(folder / "tracks.db")) as store:
        longest = {
            name: float(np.diff(store.frames(name, killed - 2, until)["seconds"]).max())
            for name in names
        }
    return {
        "cameras_lost": len(lost),
        "resumed_within_seconds": round(max(longest[name] for name in lost), 2),
        "others_pause_seconds": round(max(longest[n] for n in names if n not in lost), 2),
    }


def _frames_run_on(text: str) -> bool:
    keys = [tuple(map(int, line.split(",")[:2])) for line in text.splitlines()]
    return keys == sorted(set(keys))


def main() -> None:
    given, flags = parse_flags(
        __doc__, check={"choices": _CHECKS, "nargs": "+", "default": _CHECKS}
    )
    terrace = given.scenes / "terrace"
    with TemporaryDirectory() as name, two_nodes() as nodes:
        folder = Path(name)
        if "same" in given.check:
            print(json.dumps(same(nodes, terrace / "cams.yaml", folder, flags)), flush=True)
        if "failures" in given.check:
            video = streamable(terrace / "c0.mp4", folder / "camera.mp4")
            with RtspServer(folder) as server:
                print(json.dumps(failures(nodes, server, video, folder, flags)))


if __name__ == "__main__":
    main()

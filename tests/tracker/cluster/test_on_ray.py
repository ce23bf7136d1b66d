"""Real Ray clusters on loopback. Each takes seconds to start, so a test checks several things."""

import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest

from benchmarks import cluster
from benchmarks.servers import free_port, wait_for
from benchmarks.service import Service
from tests.tracker import toys

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")


@pytest.fixture
def clip(tmp_path):
    return toys.write_video(tmp_path / "red.mp4", seconds=11, options={"preset": "ultrafast"})


def test_two_nodes_replay_as_one_process_does_and_outlive_a_worker_and_a_node(
    two_views, models, server, clip, tmp_path
):
    flags = ["--set", *(f"models.{key}={path}" for key, path in models.items())]
    with cluster.two_nodes() as nodes:
        replay = cluster.same(nodes, two_views, tmp_path, [])
        live = cluster.failures(nodes, server, clip, tmp_path, flags)
    assert replay["identical"]
    assert replay["rows"] > 1000
    assert live["nothing_lost"]
    assert live["nothing_repeated"]
    assert live["worker"]["cameras_lost"] == 1
    assert 1 <= live["node"]["cameras_lost"] < 4


@pytest.mark.skipif(not shutil.which("ss"), reason="ss is not installed")
def test_a_local_cluster_stays_on_loopback_and_sends_pictures_to_the_dashboard(
    models, server, clip, tmp_path
):
    port = free_port()
    cameras = [
        {"name": "gate", "source": server.url("gate")},
        {"name": "file", "source": str(clip)},
    ]
    site = toys.write_site(tmp_path, cameras, models=models, serve=port, video=True)
    flags = ["--cluster", "local", "--set", "cluster.group=1"]
    with server.publish(clip, ["gate"]), Service(site, tmp_path / "run", flags) as run:
        run.wait_for("camera_up", camera="gate")
        view = f"http://127.0.0.1:{port}/api/view?camera=gate"
        wait_for(lambda: httpx.get(view, trust_env=False).json()["objects"])
        family = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in _family(run.popen.pid)}
        sockets = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
        summary = run.finish()
    ours = [line.split()[3] for line in sockets if any(f"pid={pid}," in line for pid in family)]
    assert len(ours) > 4
    assert all("127.0.0.1" in address or "[::1]" in address for address in ours)
    assert any("gcs_server" in command for command in family.values())
    assert not any("dashboard.py" in command for command in family.values())
    assert summary["provider"]
    assert summary["cameras"]["file"]["frames"] > 0
    assert len(list(run.folder.glob("*.mp4"))) == 1


def test_an_address_where_nothing_listens_is_refused_at_once(two_views, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    done = toys.run("run", "--sources", two_views, "--output", tmp_path / "r", "--cluster", address)
    assert done.returncode == 2
    assert "is Ray's head running there?" in done.stderr
    assert not (tmp_path / "r").exists()


def test_workers_ask_for_so_little_that_all_fit_without_the_largest_node():
    from tracker.cluster.crew import share_of

    assert share_of([8, 8], workers=4) == 1
    assert share_of([2, 16], workers=6) == 0.333
    assert share_of([1], workers=4) == 0.25


def _family(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = {int(child) for each in lists for child in each.read_text().split()}
    return [pid, *(member for child in children for member in _family(child))]

import shutil

import pytest

from benchmarks.servers import RtspServer
from tests.tracker import toys


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The `models` section for the toy detector and embedder."""
    folder = tmp_path_factory.mktemp("models")
    embedder = str(toys.save_embedder(folder / "embedder.onnx"))
    detector = str(toys.save_detector(folder / "detector.onnx"))
    return {"detector": detector, "person": embedder, "vehicle": embedder}


@pytest.fixture(scope="session")
def two_views(tmp_path_factory, models):
    """Everyone in the gate's view for 8 s, and red alone in the lobby's from 10 s to 16 s."""
    folder = tmp_path_factory.mktemp("two views")
    toys.write_video(folder / "gate.mp4", toys.everyone, seconds=8)
    toys.write_video(folder / "lobby.mkv", seconds=6, fps=10)
    cameras = [
        {"name": "gate", "source": "gate.mp4"},
        {"name": "lobby", "source": "lobby.mkv", "start": 10},
    ]
    return toys.write_site(folder, cameras, models=models)


@pytest.fixture(scope="session")
def two_views_run(two_views):
    """Tests only read it."""
    toys.track(two_views, two_views.parent / "run")
    return two_views.parent / "run"


@pytest.fixture
def server(tmp_path):
    if not (shutil.which("mediamtx") and shutil.which("ffmpeg")):
        pytest.skip("MediaMTX and FFmpeg are not both installed")
    with RtspServer(tmp_path) as server:
        yield server

"""Real camera and broker servers on loopback: MediaMTX fed by FFmpeg, and Mosquitto."""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

Found = TypeVar("Found")
USER, PASSWORD = "viewer", "Zq@#&=+!$(Xw"


def find(program: str) -> str | None:
    """Debian puts Mosquitto outside an ordinary user's PATH."""
    return shutil.which(program) or shutil.which(program, path="/usr/sbin")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition: Callable[[], Found | None], seconds: float = 60) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"not within {seconds} s")
        time.sleep(0.05)
    return found


class Process:
    """A program that is killed when its block ends."""

    def __init__(self, command: Sequence[str | Path], log: Path | None = None) -> None:
        with Path(log or os.devnull).open("ab") as file:
            self.popen = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )

    def kill(self) -> None:
        self.popen.kill()
        self.popen.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()


class RtspServer(Process):
    """Anyone may publish. Reading needs `USER` and `PASSWORD`."""

    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        config = {
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "playback"), False),
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": None},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(config))
        super().__init__(["mediamtx", folder / "mediamtx.yml"], folder / "mediamtx.log")
        _wait_for_port(self.port)

    def url(self, name: str, password: str = PASSWORD) -> str:
        return f"rtsp://{USER}:{password}@127.0.0.1:{self.port}/{name}"

    def publish(self, video: Path, names: Sequence[str], loop: bool = True) -> Process:
        """Play a file in real time, as one or more cameras."""
        output = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp"]
        targets = [each for n in names for each in (*output, f"rtsp://127.0.0.1:{self.port}/{n}")]
        return play(video, targets, loop)


def play(video: Path, output: Sequence[str], loop: bool = True) -> Process:
    return Process(["ffmpeg", "-re", "-stream_loop", str(-loop), "-i", video, *output])


class Broker(Process):
    def __init__(self, folder: Path, port: int) -> None:
        config = folder / "mosquitto.conf"
        config.write_text(
            f"listener {port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n"
        )
        super().__init__([find("mosquitto") or "mosquitto", "-c", config])
        _wait_for_port(port)


def _wait_for_port(port: int) -> None:
    def is_open() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(is_open, 20)

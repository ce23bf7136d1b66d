"""How long a search and each page take with 100,000 stored identities.

Each has three tracklets with random vectors and a crop, in two of eight cameras, and has crossed a
line and stayed in a zone. A page is timed in Chromium until its content and pictures are there.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import httpx
import numpy as np
from playwright.sync_api import Page

from benchmarks.browser import open_browser, served
from benchmarks.stored import Stored, add_tracklets, new_store
from tracker.outputs.folder import RunFolder
from tracker.web.app import make_app
from tracker.web.subject import Subject

_WIDTH, _CAMERAS, _SECONDS_APART, _REPEATS = 256, 8, 6.0, 5
_READY = {
    "wall": ".box",
    "identities": ".crop img",
    "identities?camera=camera+3&until=300000": ".crop img",
    "identities/50": ".crop img",
    "search": ".drop",
    "counts": ".chart",
    "setup": ".drawing",
}
"""What shows that each page is complete."""


def noise(width: int, height: int) -> bytes:
    coarse = np.random.default_rng(0).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return cv2.imencode(".jpg", cv2.resize(coarse, (width, height)), [1, 70])[1].tobytes()


def visitors(count: int) -> Iterator[Stored]:
    random, jpeg = np.random.default_rng(0), noise(40, 104)
    for identity in range(1, count + 1):
        first, second = (random.permutation(_CAMERAS)[:2] + 1).tolist()
        own, *changes = random.standard_normal((4, _WIDTH), np.float32) / _WIDTH**0.5
        for camera, after, change in zip((first, first, second), (0, 6, 30), changes, strict=True):
            start = identity * _SECONDS_APART + after
            yield Stored(identity, camera, start, start + 5.5, 8, own + change / 2, jpeg)


def fill(folder: Path, count: int) -> None:
    with new_store(folder, _CAMERAS, Path("person")) as db:
        add_tracklets(db, visitors(count))
        for kind in ("zone", "line"):
            db.execute("INSERT INTO places SELECT NULL, id, ?1, ?1 FROM cameras", (kind,))
        db.execute(
            "INSERT INTO passages SELECT NULL, id, camera + ? * (id % 3), id % 3, start_seconds,"
            " end_seconds, 0, 0 FROM tracklets WHERE id % 3 < 2",
            (_CAMERAS,),
        )


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return round(time.perf_counter() - started, 3)


def repeated(name: str, measure: Callable[[], float]) -> None:
    seconds = [measure() for _ in range(_REPEATS)]
    print(json.dumps({name: statistics.median(seconds), "worst": max(seconds)}), flush=True)


def page_seconds(page: Page, url: str, name: str) -> float:
    """From a blank tab, scripts and all, by the browser's own clock."""
    page.goto("about:blank")
    page.goto(f"{url}/dashboard/#/{name}", wait_until="commit")
    arrival = """(ready) => new Promise(function look(done) {
        if (document.querySelector(ready)) requestAnimationFrame(() => done(performance.now()));
        else if (performance.now() > 10000) done(Infinity);
        else setTimeout(look, 5, done);
    })"""
    return round(page.evaluate(arrival, _READY[name]) / 1000, 3)


def measure(folder: Path) -> None:
    subject, photo = Subject(RunFolder(folder)), folder / "photo.jpg"
    print(json.dumps({"reading the store, once": timed(subject.warm_up)}))
    with served(make_app(subject)) as url, httpx.Client(base_url=url, trust_env=False) as client:

        def search(content: bytes) -> None:
            client.post("/api/search", content=content).raise_for_status()

        for name, size in (("search, crop", (64, 128)), ("search, 1080p photo", (1920, 1080))):
            repeated(name, partial(timed, partial(search, noise(*size))))
        with open_browser() as browser:
            page = browser.new_page()
            for name in _READY:
                repeated(name, partial(page_seconds, page, url, name))
    photo.write_bytes(noise(64, 128))
    command = [sys.executable, "-m", "tracker.search", "--run", str(folder), "--image", str(photo)]
    work = partial(subprocess.run, command, check=True, capture_output=True)
    print(json.dumps({"tracker.search, start to end": timed(work)}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--identities", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder for the store, or with an earlier one")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        if not RunFolder(folder).store.exists():
            folder.mkdir(exist_ok=True)
            fill(folder, given.identities)
        measure(folder)


if __name__ == "__main__":
    main()

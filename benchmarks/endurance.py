"""A simulated day of visitors through the associator and the store: does its cost grow?"""

import argparse
import json
import resource
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.simulation import EMBEDDER, Simulation, passers_by
from tracker.outputs.folder import claim_folder
from tracker.outputs.record import Record
from tracker.settings import Settings
from tracker.site import Site


def periods(
    path: Path, settings: Settings, visitors: int, count: int, seconds: float
) -> Iterator[dict[str, float]]:
    """The figures of each of `count` periods of this length."""
    cameras = len(settings.cameras)
    simulation = Simulation(cameras, settings.tracking.rate, fps=25, noting=False)
    stays = passers_by(visitors, count * seconds, cameras)
    updates = simulation.updates(stays, count * seconds)
    a_period = round(seconds * settings.tracking.rate) * cameras
    with claim_folder(path, overwrite=False) as folder:
        record = Record(folder, settings, {"person": EMBEDDER})
        with closing(Site(settings, {"person": EMBEDDER}, record)) as site:
            for period in range(1, count + 1):
                spent = 0.0
                for _, update in zip(range(a_period), updates, strict=False):
                    started = time.thread_time()
                    site.take(update)
                    spent += time.thread_time() - started
                yield {
                    "period": period,
                    "ms_an_update": round(1000 * spent / a_period, 3),
                    "peak_mb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024),
                    "remembered": len(site.associator.populations["person"].roster),
                    "ids_issued": site.associator.last_number,
                    "store_mb": round(folder.store.stat().st_size / 1e6, 1),
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--visitors", type=int, default=50_000)
    parser.add_argument("--cameras", type=int, default=2)
    parser.add_argument("--rate", type=float, default=5, help="looks a second")
    given = parser.parse_args()
    settings = Settings.model_validate(
        {
            "cameras": [{"name": index} for index in range(given.cameras)],
            "tracking": {"rate": given.rate},
            **{"classes": "person", "mot": False, "keep_views": False},
        }
    )
    with TemporaryDirectory() as folder:
        for figures in periods(Path(folder), settings, given.visitors, given.hours, 3600):
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()

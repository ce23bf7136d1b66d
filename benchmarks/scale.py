"""Simulated updates through the associator and a live run's store, as the site grows.

The cameras stand in a grid, and visitors walk from each to a neighbour.
"""

import argparse
import json
import resource
import time
from collections import Counter
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from threadpoolctl import threadpool_limits

from benchmarks.simulation import (
    ALIKE,
    DISTINCT,
    EMBEDDER,
    Looks,
    Simulation,
    grid_links,
    wanderers,
)
from tracker.association.pieces import Piece, Visit
from tracker.inference.embedder import normalised
from tracker.job import collect_garbage_rarely
from tracker.outputs.folder import claim_folder
from tracker.outputs.record import Record
from tracker.settings import Settings
from tracker.site import Site
from tracker.store.reader import StoreReader
from tracker.tracking.updates import joined

_LINK_SECONDS = (3, 20)
_WARM_UP_SECONDS = 20  # until the window is full, a site has less to do
_METRES_A_PIXEL, _METRES_APART = 0.02, 30
_FIRST_ABSENT, _VISIT_WEIGHT = 10**8, 25.0


def grid_site(cameras: int, links: bool, calibrated: bool, published: bool) -> Settings:
    listed: list[dict[str, Any]] = [{"name": index} for index in range(cameras)]
    for index, camera in enumerate(listed if calibrated else []):
        y, x = (_METRES_APART * each for each in divmod(index, int(np.ceil(cameras**0.5))))
        camera["homography"] = [[_METRES_A_PIXEL, 0, x], [0, _METRES_A_PIXEL, y], [0, 0, 1]]
    pairs = grid_links(cameras) if links else []
    return Settings.model_validate(
        {
            "cameras": listed,
            "links": [{"from": a, "to": b, "seconds": _LINK_SECONDS} for a, b in pairs],
            **{"classes": "person", "mot": False, "serve": 8000 if published else None},
        }
    )


def idf1(shared: Counter[tuple[int, int | None]]) -> float:
    """From the sightings of each visitor under each ID. Those with no ID are missed."""
    named = np.array([(*pair, count) for pair, count in shared.items() if pair[1]])
    rows, columns = (np.unique(each, return_inverse=True)[1] for each in named.T[:2])
    # Every visitor may also stay unmatched, at a gain of 1, which is added to the others too.
    gains = hstack(
        [csr_array((named[:, 2] + 1, (rows, columns))), eye_array(rows.max() + 1)], "csr"
    )
    matched = gains[min_weight_full_bipartite_matching(gains, maximize=True)] - 1
    return float(200 * matched.sum() / (shared.total() + named[:, 2].sum()))


def remember(site: Site, simulation: Simulation, count: int) -> None:
    """Fill the memory with those who left over the last half hour, and do not return."""
    cameras, first, pieces = len(site.settings.cameras), site.associator.last_number + 1, []
    for index, end in enumerate(np.linspace(-1800, 0, count).tolist()):
        camera = index % cameras
        piece = Piece.recalled(1, first + index, Visit(camera, end - 15, end))
        vector = normalised(simulation.appearance_of(_FIRST_ABSENT + index, camera))
        piece.add_look(camera, (vector * _VISIT_WEIGHT).astype(np.float32), _VISIT_WEIGHT)
        pieces.append((first + index, piece))
    site.associator.last_number += count
    site.associator.populations["person"].summarise(pieces)


def measure(
    path: Path,
    settings: Settings,
    in_view: int,
    seconds: float,
    remembered: int = 0,
    looks: Looks = DISTINCT,
) -> dict[str, float]:
    cameras = len(settings.cameras)
    simulation = Simulation(cameras, settings.tracking.rate, fps=25, looks=looks)
    sightings, now, spent = Counter[int](), 0.0, 0.0
    with claim_folder(path, overwrite=False) as folder, threadpool_limits(1):
        record = Record(folder, settings, {"person": EMBEDDER}, live=True)
        with closing(Site(settings, {"person": EMBEDDER}, record, lambda: now)) as site:
            updates = simulation.updates(wanderers(cameras, in_view, seconds), seconds)
            while look := list(islice(updates, cameras)):
                now, started = look[0].seconds, time.thread_time()
                for update in look:
                    site.take(update)
                    site.tick()
                spent += (time.thread_time() - started) * (now >= _WARM_UP_SECONDS)
                if remembered and now >= _WARM_UP_SECONDS / 2:
                    remember(site, simulation, remembered)
                    remembered = 0
                sightings.update(joined([u.sightings for u in look])["tracklet"].tolist())
        shared = Counter[tuple[int, int | None]]()
        with closing(StoreReader(folder.store)) as store:
            for tracklet, identity in store.db.execute("SELECT id, global_id FROM tracklets"):
                shared[simulation.stays[tracklet].visitor, identity] += sightings[tracklet]
        return {
            "cameras": cameras,
            "in_view": round(sightings.total() / seconds / settings.tracking.rate),
            "share_of_a_core": round(spent / (seconds - _WARM_UP_SECONDS), 3),
            "IDF1": round(idf1(shared), 1),
            "peak_mb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024),
            "store_mb_a_minute": round(folder.store.stat().st_size / 1e6 / seconds * 60, 1),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--cameras", type=int, nargs="+", default=[5, 50, 500])
    add("--in-view", type=int, default=10, help="objects in each camera")
    add("--seconds", type=float, default=60)
    add("--remembered", type=int, default=200, help="earlier visitors in the memory, a camera")
    add("--alike", action="store_true", help="make people as hard to tell apart as real ones")
    add("--no-links", action="store_true", help="leave the neighbours to be learnt")
    add("--calibrated", action="store_true", help="give each camera a homography")
    add("--published", action="store_true", help="also work out live boxes, as for the dashboard")
    given = parser.parse_args()
    collect_garbage_rarely()
    for cameras in given.cameras:
        settings = grid_site(cameras, not given.no_links, given.calibrated, given.published)
        with TemporaryDirectory() as folder:
            remembered, looks = cameras * given.remembered, ALIKE if given.alike else DISTINCT
            figures = measure(
                Path(folder), settings, given.in_view, given.seconds, remembered, looks
            )
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()

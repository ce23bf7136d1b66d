"""Simulated visitors through a site with a store."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import replace

from benchmarks.simulation import EMBEDDER
from tracker.outputs.folder import claim_folder
from tracker.outputs.record import Record
from tracker.settings import Settings
from tracker.site import Site


@contextmanager
def open_site(path, names=("gate", "lobby"), embedder=EMBEDDER, **keys):
    cameras = [name if isinstance(name, dict) else {"name": name} for name in names]
    settings = Settings.model_validate({"cameras": cameras, "classes": "person", **keys})
    with claim_folder(path, overwrite=False, resume=True) as folder:
        record = Record(folder, settings, {"person": embedder})
        with closing(Site(settings, {"person": embedder}, record)) as site:
            yield site


def mark(visitor):
    return f"<crop of {visitor}>".encode()


def play(site, simulation, updates):
    """Each crop says whose it is."""
    for update in updates:
        crops = [mark(simulation.stays[view.tracklet].visitor) * 40 for view in update.views]
        views = tuple(replace(v, jpeg=jpeg) for v, jpeg in zip(update.views, crops, strict=True))
        site.take(replace(update, views=views))


def query(path, sql, *values):
    with closing(sqlite3.connect(path / "tracks.db")) as db:
        return db.execute(sql, values).fetchall()


def ids_of(path, simulation, stay):
    rows = query(path, "SELECT id, global_id FROM tracklets")
    return {identity for tracklet, identity in rows if simulation.stays[tracklet] == stay}


def all_bytes(path):
    return b"".join(file.read_bytes() for file in path.glob("tracks.db*"))


def meanwhile(site, change, *arguments):
    """A correction from another thread, which the running site sees to."""
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(change, site.record.folder, *arguments)
        while not wait([asked], timeout=0.02).done:
            site.attend()
        return asked.result()

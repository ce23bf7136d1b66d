from contextlib import closing
from itertools import islice

import numpy as np

from benchmarks.simulation import Simulation, passers_by
from tests.tracker.store.simulated import meanwhile, open_site, play, query
from tracker.retrieval.index import VectorIndex
from tracker.store.catalog import Catalog
from tracker.store.correcting import merge_identities
from tracker.store.erasure import erase_identity
from tracker.store.reader import StoreReader


def test_copies_in_memory_follow_growth_corrections_erasure_and_expiry(tmp_path):
    simulation, catalog, index = Simulation(2, rate=2), Catalog(), VectorIndex(1)
    updates = simulation.updates(passers_by(40, 100, 2), 100)
    with open_site(tmp_path, retention=40) as site:
        for step in range(20):
            play(site, simulation, islice(updates, 20))
            if step == 4:
                meanwhile(site, merge_identities, 2, 1)
            if step == 6:
                meanwhile(site, erase_identity, 3)
            with closing(StoreReader(tmp_path / "tracks.db", steady=True)) as store:
                copy = catalog.tracklets(store)
                index.follow(store, copy)
            sql = "SELECT id, coalesce(global_id, 0), end_seconds FROM tracklets ORDER BY id"
            assert copy[["id", "identity", "end"]].tolist() == query(tmp_path, sql)
            stored = dict(query(tmp_path, "SELECT tracklet, vector FROM vectors"))
            rows = np.flatnonzero(index.owners["id"])
            assert sorted(index.owners["id"][rows]) == sorted(stored)
            for row in rows:
                vector = np.frombuffer(stored[index.owners["id"][row]], "<f2").astype(float)
                assert np.allclose(index.vectors[row], vector / np.linalg.norm(vector), atol=1e-5)
    assert copy["start"].min() > 40

from contextlib import closing

import pytest

from benchmarks.scale import grid_site
from benchmarks.simulation import EMBEDDER, Simulation, wanderers
from tracker.outputs.folder import claim_folder
from tracker.outputs.record import Record
from tracker.site import Site
from tracker.store.reader import StoreReader


@pytest.mark.parametrize("cameras", [2, 30])
def test_a_live_run_has_stored_every_number_that_it_has_given_out(tmp_path, cameras):
    settings, now = grid_site(cameras, links=True, calibrated=False, published=False), 0.0
    with claim_folder(tmp_path / "run", overwrite=False) as folder:
        record = Record(folder, settings, {"person": EMBEDDER}, live=True)
        site = Site(settings, {"person": EMBEDDER}, record, lambda: now)
        with closing(site), closing(StoreReader(folder.store)) as store:
            for update in Simulation(cameras, rate=3).updates(wanderers(cameras, 2, 12), 12):
                now = update.seconds
                site.take(update)
                stored = store.db.execute("SELECT value FROM run WHERE key = 'last_identity'")
                assert int((stored.fetchone() or [0])[0]) >= site.associator.last_number
            assert site.associator.last_number >= cameras

from contextlib import closing, contextmanager

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from benchmarks.simulation import Simulation, Stay
from tests.tracker.store.simulated import open_site, play
from tracker.errors import InputError
from tracker.settings.services import Listen
from tracker.web.app import make_app
from tracker.web.server import Server
from tracker.web.subject import Subject

ODD = 'say "hi"\\'
TOKEN = "a long enough token"


@contextmanager
def serving(path, token=None):
    with (
        open_site(path, names=(ODD, "lobby")) as site,
        closing(Server(Listen(port=0), token and SecretStr(token))) as server,
        server.serving(make_app(Subject(site.record.folder, site=site))),
        httpx.Client(base_url=server.url, trust_env=False) as client,
    ):
        yield site, client


def test_health_metrics_events_and_positions_follow_the_run(tmp_path):
    simulation = Simulation(1)
    with serving(tmp_path) as (site, client):
        assert client.get("/healthz").status_code == 503
        play(site, simulation, simulation.updates([Stay(0, 3, 0, 1), Stay(1, 20, 0, 2)], 12))
        health = client.get("/healthz")
        assert (health.status_code, health.json()["status"]) == (200, "degraded")
        values = {
            (sample.name, *sample.labels.values()): sample.value
            for family in text_string_to_metric_families(client.get("/metrics").text)
            for sample in family.samples
        }
        assert values["tracker_looks_total", ODD] == 72
        assert values["tracker_camera_up", "lobby"] == 0
        assert values["tracker_identities_remembered", "person"] == 2
        assert values["tracker_identities_in_view",] == 1
        assert [e["kind"] for e in client.get("/events?after=1").json()] == ["appeared", "left"]
        assert [e["sequence"] for e in client.get("/events?limit=1").json()] == [1]
        assert client.get("/events?after=x").status_code == 422
        assert client.get("/positions").json()[0]["objects"][0]["global_id"] == 2


def test_other_sites_pages_are_refused(tmp_path):
    with serving(tmp_path) as (_, client):
        for headers in ({"Host": "other.example"}, {"Origin": "http://other.example"}):
            assert client.get("/events", headers=headers).status_code == 403
        assert client.get("/events", headers={"Host": "localhost:1"}).status_code == 200


def test_a_token_is_needed_once_it_is_set(tmp_path):
    with serving(tmp_path, TOKEN) as (_, client):
        for given, status in (("", 401), ("Bearer wrong", 401), (f"Bearer {TOKEN}", 200)):
            assert client.get("/events", headers={"Authorization": given}).status_code == status


def test_a_taken_port_and_a_short_token_are_bad_input():
    with closing(Server(Listen(port=0), None)) as first, pytest.raises(InputError, match="in use"):
        Server(Listen(port=int(first.url.rpartition(":")[2])), None)
    with pytest.raises(InputError, match="at least 16"):
        Server(Listen(port=0), SecretStr("short"))

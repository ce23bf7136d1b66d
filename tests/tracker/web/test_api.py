import os
import subprocess

import httpx
import pytest

from benchmarks.browser import served
from tests.tracker import toys
from tracker.outputs.folder import RunFolder
from tracker.retrieval.photo import MAX_BYTES
from tracker.web.app import make_app
from tracker.web.subject import Subject


@pytest.fixture(scope="module")
def client(two_views_run):
    app = make_app(Subject(RunFolder(two_views_run)))
    with served(app) as url, httpx.Client(base_url=url, trust_env=False) as client:
        yield client


def test_identities_come_in_pages_and_by_selection(client):
    first = client.get("/api/identities?limit=2").json()
    last = client.get(f"/api/identities?limit=2&before={first['next_before']}").json()
    assert [each["global_id"] for each in first["identities"] + last["identities"]] == [3, 2, 1]
    assert (first["total"], last["next_before"]) == (3, None)
    for query, total in (
        ("class=vehicle", 1),
        ("camera=lobby", 1),
        ("until=5", 3),
        ("since=1h", 0),
    ):
        assert client.get(f"/api/identities?{query}").json()["total"] == total


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", f"identities/{10**30}", 404, "has no identity"),
        ("DELETE", "identities/77", 404, "has no identity"),
        ("GET", "identities?limit=0", 422, "limit"),
        ("GET", "identities?camera=' OR 1 --", 404, "unknown camera"),
        ("GET", "identities/1/clip?tracklet=5", 404, "no tracklet"),
        ("GET", "view?camera=gate&seconds=nan", 422, "seconds"),
        ("GET", "counts?interval=often", 400, "not a duration"),
        ("GET", "counts/cats.csv", 404, "no such table"),
        ("POST", "search", 400, "not a picture"),
        ("POST", "split", 422, "tracklets"),
    ],
)
def test_a_wrong_request_is_told_why(client, method, path, status, cause):
    answer = client.request(method, f"/api/{path}")
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)


def test_other_sites_can_neither_embed_nor_change_anything(client):
    assert client.get("/api/site", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert client.delete("/api/identities/1", headers={"Origin": "null"}).status_code == 403
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site"}, follow_redirects=True)
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert client.get("/api/identities/1").headers["Cache-Control"] == "no-store"


def test_uploads_are_limited(client):
    assert client.post("/api/search", content=bytes(MAX_BYTES + 1)).status_code == 413
    assert client.post("/api/search", content=iter([b"endless"])).status_code == 411


def test_every_route_is_in_the_manual(client, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "api.md").read_text()
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        assert all(f"`{method.upper()} {path}`" in manual for method in methods), path


def test_the_command_serves_on_loopback_and_needs_a_token_elsewhere(two_views_run):
    plain = {key: value for key, value in os.environ.items() if key != "TRACKER_TOKEN"}
    refused = toys.run("serve", "--run", two_views_run, "--port", "0.0.0.0:0", env=plain)
    assert (refused.returncode, "TRACKER_TOKEN" in refused.stderr) == (2, True)
    command = toys.command("serve", "--run", two_views_run, "--port", 0)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=plain) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert (
                httpx.get(f"{url}/api/counts", trust_env=False).json()["totals"][0]["visitors"] == 2
            )
        finally:
            server.terminate()
    assert server.returncode == 0

"""Each flow of the dashboard, in Chromium."""

import re
import shutil
import threading
import zipfile
from contextlib import ExitStack

import cv2
import pytest
import yaml
from playwright.sync_api import expect

from benchmarks.browser import CHROMIUM, PHONE, open_browser, served
from benchmarks.servers import free_port
from tests.tracker import toys
from tests.tracker.store.simulated import open_site
from tests.tracker.test_live import http_camera
from tracker.job import Job
from tracker.outputs.folder import RunFolder
from tracker.settings.camera import Camera
from tracker.settings.file import load_settings
from tracker.web.app import make_app
from tracker.web.subject import Subject

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
GATE, LINE = '<img src=x> "gate" &/#?', "=<b>door</b>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def marked_run(tmp_path_factory, two_views, models):
    """Red (1), green (2) and a vehicle (3) at the gate, and later red in the lobby."""
    folder = tmp_path_factory.mktemp("marked")
    gate = {
        "name": GATE,
        "source": str(two_views.with_name("gate.mp4")),
        "homography": [[0.02, 0, 0], [0, 0.02, 0], [0, 0, 1]],
        "frame_size": [320, 240],
        "lines": [{"name": LINE, "from": [120, 240], "to": [120, 0]}],
    }
    lobby = {"name": "lobby", "source": str(two_views.with_name("lobby.mkv")), "start": 10}
    toys.track(toys.write_site(folder, [gate, lobby], models=models), folder / "run")
    assert toys.ids(folder / "run", "lobby") == {1}
    return folder / "run"


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


@pytest.fixture
def visit(page, marked_run, tmp_path):
    """Opens a page on a copy of the run."""
    with ExitStack() as stack:

        def visit(name, run=None, token=None):
            run = run or shutil.copytree(marked_run, tmp_path / "run")
            url = stack.enter_context(served(make_app(Subject(RunFolder(run))), token))
            page.goto(f"{url}/#/{name}")

        yield visit


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


def test_the_wall_plays_boxes_and_a_map_and_a_box_leads_to_its_journey(page, visit):
    visit("wall?seconds=2")
    expect(page.locator(".tile h2")).to_have_text([GATE, "lobby", "Ground"])
    expect(page.locator(".map a")).to_have_count(3)
    frame, box = (page.locator(each).first.bounding_box() for each in (".screen img", ".box"))
    assert (box["x"] - frame["x"]) / frame["width"] * 320 == pytest.approx(toys.walker(2)[0], abs=4)
    press(page, "Play")
    expect(page.locator("time")).not_to_have_text("0:00:02")
    press(page, "Pause")
    page.get_by_label("Time").evaluate("(e) => (e.value = 12, e.dispatchEvent(new Event('input')))")
    expect(page.locator(".box")).to_have_count(1)
    page.locator(".box").click()
    expect(page.locator("h1")).to_have_text("Person 1")


def test_from_the_list_to_a_journey_its_clip_its_report_and_its_moment(page, visit, tmp_path):
    visit("identities")
    expect(page.locator(".identity img")).to_have_count(3)
    page.get_by_label("Camera").select_option(GATE)
    page.wait_for_url(re.compile("camera="))
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    page.get_by_label("Camera").select_option("lobby")
    expect(page.locator("h1")).to_have_text("1 identity")
    page.locator(".identity").click()
    expect(page.locator(".visit").last).to_contain_text(f"after leaving {GATE}")
    press(page, "Play clip")
    expect(page.locator("video")).to_have_js_property("videoWidth", 320)
    press(page, "Close")
    with zipfile.ZipFile(downloaded(page, page.get_by_text("Report"))) as report:
        report.extractall(tmp_path / "report")
    page.get_by_text("Show moment").last.click()
    expect(page.locator(".tile").first.get_by_label("person 1")).to_be_visible()
    page.goto((tmp_path / "report" / "report.html").as_uri())
    expect(page.locator("h2")).to_have_text([f"1. {GATE}", "2. lobby"])
    expect(page.locator("video").last).to_have_js_property("videoWidth", 320)


def test_search_by_a_whole_picture_a_stranger_and_a_wrong_file(page, visit):
    def choose(content):
        file = {"name": "a.png", "mimeType": "image/png", "buffer": content}
        page.set_input_files("input[type=file]", file)

    visit("search")
    choose(cv2.imencode(".png", toys.everyone(2))[1].tobytes())
    page.get_by_role("button", name=re.compile("Search for vehicle")).click()
    expect(page.locator(".identity")).to_contain_text([re.compile("Vehicle 3.*close")])
    stranger = toys.picture((toys.BLUE, [0, 0, 320, 240]), size=(40, 70))
    choose(cv2.imencode(".png", stranger)[1].tobytes())
    expect(page.locator(".notice")).to_contain_text("Nothing is close")
    choose(b"words")
    expect(page.get_by_role("alert")).to_contain_text("not a picture")


def test_split_merge_and_erase(page, visit):
    visit("identities/1")
    press(page, "Select")
    page.get_by_text("Split off (").click()
    expect(page.locator("h1")).to_have_text("Person 4")
    press(page, "Merge…")
    page.locator("dialog .identity").first.click()
    press(page, "Merge")
    expect(page.locator(".visit").last).to_contain_text("after leaving")
    press(page, "Erase…")
    press(page, "Erase for good")
    expect(page.locator("h1")).to_have_text("Identity 4 is erased")
    page.get_by_text("Back to the identities").click()
    expect(page.locator(".identity strong")).to_have_text(["Vehicle 3", "Person 2"])


def test_counts_have_charts_tables_and_csv(page, visit):
    visit("counts")
    expect(page.locator(".figures strong").first).to_have_text("2")
    expect(page.locator(".lines td")).to_have_text([LINE, GATE, "2", "1", "1"])
    expect(page.locator(".chart")).to_have_count(2)
    assert f"'{LINE},1,1,2" in downloaded(page, page.locator(".lines button")).read_text()
    page.get_by_label("From").fill("0:09")
    page.keyboard.press("Enter")
    expect(page.locator(".figures strong").first).to_have_text("1")


def test_clicks_become_yaml_that_the_settings_take(page, visit):
    def click(*pixels):
        for x, y in pixels:
            scale = page.locator(".drawing").bounding_box()["width"] / 320
            page.locator(".drawing").click(position={"x": x * scale, "y": y * scale})

    visit("setup?camera=lobby")
    click((1, 50), (100, 50), (100, 150))
    press(page, "Finish shape")
    page.get_by_label("Zone 1 name").fill("no: #1")
    press(page, "Line")
    click((200, 20), (200, 200))
    press(page, "Ground point")
    for number, (x, y) in enumerate([(40, 40), (280, 40), (280, 200), (40, 200), (100, 120)], 1):
        click((x, y))
        page.get_by_label(f"Point {number} x").fill(str(x / 20))
        page.get_by_label(f"Point {number} y").fill(str(y / 20))
    expect(page.locator("pre")).to_contain_text("ground: [5, 6]")
    expect(page.get_by_text("Ground error: 0.0")).to_be_visible()
    pasted = yaml.safe_load("cameras:\n  - name: lobby\n" + page.locator("pre").text_content())
    camera = Camera.model_validate(pasted["cameras"][0])
    assert (camera.zones[0].name, camera.zones[0].polygon[0][0]) == ("no: #1", 0)
    assert camera.lines[0].end == pytest.approx((200, 200), abs=1)
    assert camera.homography_at((640, 480)) @ (400, 200, 1) == pytest.approx([10, 5, 1], abs=0.1)


def test_an_empty_run_behind_a_token_fits_a_phone(page, visit, tmp_path):
    with open_site(tmp_path / "empty"):
        page.set_viewport_size(PHONE)
    visit("wall", tmp_path / "empty", token="a long enough token")
    for token, shown in (("wrong", "That token is wrong"), ("a long enough token", "No footage")):
        page.get_by_label("Token").fill(token)
        press(page, "Open")
        expect(page.locator("main")).to_contain_text(shown)
    for name, shown in (
        ("Identities", "Nobody has been seen yet"),
        ("Search", "Choose a photo"),
        ("Counts", "Nobody was seen"),
        ("Set-up", "Choose a snapshot"),
    ):
        page.get_by_role("link", name=name).click()
        expect(page.locator("main")).to_contain_text(shown)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_live_wall_shows_pictures_boxes_and_health_and_takes_corrections(page, models, tmp_path):
    with http_camera(tmp_path) as address:
        cameras = [
            {"name": "gate", "source": f"{address}/red", "live": True},
            {"name": "roof", "source": f"http://127.0.0.1:{free_port()}/gone", "live": True},
        ]
        site = toys.write_site(tmp_path, cameras, models=models, serve=0)
        job = Job(*load_settings([str(site)]), tmp_path / "run", overwrite=False)
        (running := threading.Thread(target=job.run)).start()
        try:
            page.goto(job.server.url)
            expect(page.locator(".pill")).to_have_text(["up", "down"])
            expect(page.locator(".screen img").first).to_have_js_property("naturalWidth", 320)
            page.locator(".box").dispatch_event("click")
            press(page, "Erase…")
            press(page, "Erase for good")
            expect(page.locator("h1")).to_have_text("Identity 1 is erased")
        finally:
            job.stop.set()
            running.join()

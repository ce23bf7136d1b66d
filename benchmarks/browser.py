"""Headless Chromium, and a dashboard for it to open."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from fastapi import FastAPI
from playwright.sync_api import Browser, sync_playwright
from pydantic import SecretStr

from tracker.settings.services import Listen
from tracker.web.server import Server

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 780}


@contextmanager
def open_browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        with closing(playwright.chromium.launch(executable_path=CHROMIUM, args=flags)) as browser:
            yield browser


@contextmanager
def served(app: FastAPI, token: str | None = None) -> Iterator[str]:
    """Its address, on loopback."""
    secret = SecretStr(token) if token else None
    with closing(Server(Listen(port=0), secret)) as server, server.serving(app):
        yield server.url

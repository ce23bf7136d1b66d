"""Puts the routes and the pages together, and turns errors into answers."""

import mimetypes
import sqlite3
from collections.abc import Callable, Mapping
from functools import partial

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from tracker.errors import InputError
from tracker.feeds.feed import Watcher
from tracker.inference.models import LoadedModels
from tracker.site import Site
from tracker.store.numbers import MissingError
from tracker.web.counts import counts
from tracker.web.guard import PAGES
from tracker.web.identities import identities
from tracker.web.live_pictures import LivePictures
from tracker.web.monitoring import events, monitoring
from tracker.web.searching import searching
from tracker.web.setup import setup
from tracker.web.subject import Subject
from tracker.web.wall import wall

_STATUSES = {MissingError: 404, InputError: 400, OSError: 503, sqlite3.OperationalError: 503}


def make_app(subject: Subject) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="Multi-camera tracker", docs_url=None, redoc_url=None)
    for routes in (wall, identities, searching, counts):
        app.include_router(routes(subject), prefix="/api")
    app.include_router(setup, prefix="/api")
    app.include_router(events(subject.folder))
    if subject.site:
        app.include_router(monitoring(subject.site))
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise
    app.mount(PAGES, StaticFiles(packages=[("tracker.web", "static")], html=True))
    app.add_route("/", lambda _: RedirectResponse(PAGES.lstrip("/") + "/"), include_in_schema=False)
    for kind, status in _STATUSES.items():
        app.add_exception_handler(kind, partial(_refusal, status, str))
    app.add_exception_handler(RequestValidationError, partial(_refusal, 422, _first_fault))
    return app


def running_app(site: Site, watchers: Mapping[int, list[Watcher]], models: LoadedModels) -> FastAPI:
    """For a run in this process. It adds to the `watchers` of each live camera."""
    assert site.record
    pictures = {camera: LivePictures() for camera in watchers}
    for camera, own in pictures.items():
        watchers[camera].append(own)
        site.record.positions.listeners[camera] = own.show
    named = {site.settings.names[camera]: own for camera, own in pictures.items()}
    return make_app(Subject(site.record.folder, loaded=models, site=site, pictures=named))


def _refusal(
    status: int, explain: Callable[..., str], _: Request, error: Exception
) -> JSONResponse:
    return JSONResponse({"detail": explain(error).encode(errors="replace").decode()}, status)


def _first_fault(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg']}"

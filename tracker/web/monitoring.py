"""What a running site tells other programs: its health, metrics, events and positions."""

import time
from contextlib import closing
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    ProcessCollector,
    generate_latest,
)

from tracker.outputs.folder import RunFolder
from tracker.site import Site
from tracker.store.reader import StoreReader
from tracker.web.metrics import SiteCollector

MAX_EVENTS = 10_000
_STUCK_SECONDS = 10.0


def monitoring(site: Site) -> APIRouter:
    record = site.record
    assert record
    routes = APIRouter()
    registry = CollectorRegistry()
    registry.register(SiteCollector(site))
    ProcessCollector(registry=registry)

    @routes.get("/healthz")
    def health() -> JSONResponse:
        """503 when no camera is up or tracking is stuck, and otherwise 200."""
        cameras = {
            name: {"up": camera.up, "failure": camera.failure}
            for name, camera in zip(site.settings.names, record.figures, strict=True)
        }
        up = [camera.up for camera in record.figures]
        stuck = time.monotonic() - site.heartbeat > _STUCK_SECONDS
        status = "stuck" if stuck else "ok" if all(up) else "degraded" if any(up) else "down"
        code = 200 if status in ("ok", "degraded") else 503
        return JSONResponse({"status": status, "cameras": cameras}, code)

    @routes.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @routes.get("/positions")
    def positions() -> list[dict[str, Any]]:
        """Each camera's newest published boxes."""
        return record.positions.present()

    return routes


def events(folder: RunFolder) -> APIRouter:
    routes = APIRouter()

    @routes.get("/events")
    def after_sequence(
        after: Annotated[int, Query(ge=0, lt=2**63)] = 0,
        limit: Annotated[int, Query(ge=1, le=MAX_EVENTS)] = 1000,
    ) -> list[dict[str, Any]]:
        """The next events after a sequence number."""
        with closing(StoreReader(folder.store)) as store:
            return store.events(after, limit)

    return routes

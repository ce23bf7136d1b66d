"""Decides who may ask: this machine's own clients, or those with the token; never another site."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tracker.retrieval.photo import MAX_BYTES
from tracker.settings.services import is_loopback

PAGES = "/dashboard"
"""The static files hold nothing of a run, so they need no token. They ask for it."""
_MAX_JSON_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; media-src blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope["path"] == "/" or scope["path"].startswith(f"{PAGES}/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "no-cache" if is_page else "no-store"}
                MutableHeaders(scope=message).update(_HEADERS | caching)
            await send(message)

        request = Request(scope)
        refusal = self._of_sender(request, is_page) or _of_size(request)
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _of_sender(self, request: Request, is_page: bool) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # A picture or a link on another site sends no Origin, but says where it comes from.
        foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if (foreign and not is_page) or (origin is not None and origin.partition("://")[2] != host):
            return _refuse(403, "another site's page may not use this server")
        if self._token is None:
            # Another site can point its own name at this machine, and so pass for its origin.
            name = host.removeprefix("[").partition("]" if host.startswith("[") else ":")[0]
            return None if is_loopback(name) else _refuse(403, "unknown host; use localhost")
        given = request.headers.get("authorization", "").encode("latin-1")
        if is_page or secrets.compare_digest(given, f"Bearer {self._token}".encode()):
            return None
        return _refuse(401, "send the header Authorization: Bearer TOKEN")


def _of_size(request: Request) -> Response | None:
    if "transfer-encoding" in request.headers:
        return _refuse(411, "send the header Content-Length")
    limit = MAX_BYTES if request.scope["path"] == "/api/search" else _MAX_JSON_BYTES
    if int(request.headers.get("content-length", 0)) > limit:
        return _refuse(413, f"the upload is past the limit of {limit >> 20} MiB")
    return None


def _refuse(status: int, reason: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": reason}, status, headers)

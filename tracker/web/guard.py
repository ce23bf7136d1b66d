"""Decides who may ask: this machine's own clients, or those with the token; never another site."""

import secrets

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tracker.settings.services import is_loopback


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(Request(scope)) or self._app)(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host:
            return _refuse(403, "another site's page may not use this server")
        if self._token is None:
            # Another site can point its own name at this machine, and so pass for its origin.
            name = host.removeprefix("[").partition("]" if host.startswith("[") else ":")[0]
            return None if is_loopback(name) else _refuse(403, "unknown host; use localhost")
        given = request.headers.get("authorization", "").encode("latin-1")
        if secrets.compare_digest(given, f"Bearer {self._token}".encode()):
            return None
        return _refuse(401, "send the header Authorization: Bearer TOKEN")


def _refuse(status: int, reason: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": reason}, status, headers)

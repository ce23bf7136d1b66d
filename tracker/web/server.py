"""Serves an application from a thread of its own. The port is taken before any work starts."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from pydantic import SecretStr
from starlette.types import ASGIApp

from tracker.errors import InputError
from tracker.settings.services import Listen, is_loopback
from tracker.sources.address import expand
from tracker.web.guard import Guard

MIN_TOKEN_LENGTH = 16
_CURE = "add `token: ${TRACKER_TOKEN}` to the settings"
_MAX_CONNECTIONS = 256
_FAREWELL_SECONDS = 1


class Server:
    """`cure` tells a user who needs a token how to give one."""

    def __init__(self, listen: Listen, token: SecretStr | None, cure: str = _CURE) -> None:
        try:
            self._token = expand(token.get_secret_value()) if token else None
        except InputError as error:
            raise InputError(f"token: {error}") from None
        if self._token is None and not is_loopback(listen.host):
            raise InputError(
                f"serve: {listen.host} can be reached from other machines, so it needs a token; "
                f"{cure}"
            )
        if self._token is not None and len(self._token) < MIN_TOKEN_LENGTH:
            raise InputError(f"token: should have at least {MIN_TOKEN_LENGTH} characters")
        if self._token is not None and not (self._token.isascii() and self._token.isprintable()):
            raise InputError("token: should be printable ASCII, which is all that a header takes")
        family = socket.AF_INET6 if ":" in listen.host else socket.AF_INET
        try:
            self._socket = socket.create_server((listen.host, listen.port), family=family)
        except OSError as error:
            raise InputError(f"serve: {listen.host}:{listen.port}: {error.strerror}") from None
        host = f"[{listen.host}]" if family == socket.AF_INET6 else listen.host
        self.url = f"http://{host}:{self._socket.getsockname()[1]}"

    @contextmanager
    def serving(self, app: ASGIApp) -> Iterator[None]:
        config = uvicorn.Config(
            Guard(app, self._token),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            limit_concurrency=_MAX_CONNECTIONS,
            timeout_graceful_shutdown=_FAREWELL_SECONDS,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([self._socket],), daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join()

    def close(self) -> None:
        self._socket.close()

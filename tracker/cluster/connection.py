"""Joins a Ray cluster, or starts one that nothing outside this machine can reach."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from unittest import mock

from tracker.errors import InputError

_ANSWER_SECONDS = 5


@contextmanager
def private_cluster() -> Iterator[None]:
    """A cluster that is started in here listens on loopback, needs a token, and calls no one.

    Ray reads these variables when it is first imported.
    """
    variables = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, this keeps Linux on loopback
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    # With its dashboard and its usage reports off, Ray's API server has one job left, which no
    # setting stops: it asks the metadata addresses of three clouds where it is running.
    with (
        mock.patch.dict(os.environ, variables),
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield


@contextmanager
def connect(address: str) -> Iterator[None]:
    """`address` is `local`, `auto` for the cluster that this machine is part of, or HOST:PORT."""
    if not find_spec("ray"):
        raise InputError('--cluster: needs Ray; install it with pip install ".[cluster]"')
    with ExitStack() as stack:
        if address == "local":
            stack.enter_context(private_cluster())
        elif address != "auto":
            _check_answers(address)
        import ray

        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise InputError(f"--cluster {address}: {error}") from None
        stack.callback(ray.shutdown)
        yield


def _check_answers(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _ANSWER_SECONDS).close()
    except OSError as error:
        cause = error.strerror or "no answer in time"
        raise InputError(f"--cluster {address}: {cause}; is Ray's head running there?") from None

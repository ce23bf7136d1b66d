"""Serve the dashboard and its API for a run's folder."""

import os
import signal
import threading
from contextlib import closing

from pydantic import SecretStr

from tracker.errors import Parser, run_command
from tracker.flags import add_models, add_run, models_of
from tracker.settings.services import Listen
from tracker.web.app import make_app
from tracker.web.server import Server
from tracker.web.subject import Subject
from tracker.yaml_file import validate

TOKEN_VARIABLE = "TRACKER_TOKEN"


def main() -> None:
    flags = Parser("python -m tracker.serve", __doc__)
    add_run(flags)
    reach = f"default: %(default)s on this machine alone. Another host needs ${TOKEN_VARIABLE}"
    flags.add_argument("--port", default="8080", metavar="[HOST:]PORT", help=reach)
    add_models(flags)
    given = flags.parse_args()
    listen, token = validate(Listen, given.port, "--port"), os.environ.get(TOKEN_VARIABLE)
    subject, stop = Subject(given.run, models_of(given)), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    cure = f"set the environment variable {TOKEN_VARIABLE}"
    with (
        closing(Server(listen, SecretStr(token) if token else None, cure)) as server,
        server.serving(make_app(subject)),
    ):
        print(f"Serving on {server.url}", flush=True)
        subject.warm_up()
        while not stop.wait(1):  # Windows delivers no signal during an endless wait
            pass


if __name__ == "__main__":
    run_command(main)

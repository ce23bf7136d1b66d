"""`tracker.run` as an operator runs it, watched from outside."""

import json
import signal
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.servers import Process, wait_for


class Service(Process):
    def __init__(self, site: Path, folder: Path, flags: Sequence[str] = ()) -> None:
        self.folder, self.log = folder, folder.with_suffix(".log")
        self._earlier = max((event["sequence"] for event in self.published()), default=0)
        command = [sys.executable, "-m", "tracker.run", "--sources", str(site)]
        super().__init__([*command, "--output", folder, *flags], self.log)

    def published(self) -> list[dict[str, Any]]:
        """Every whole line of the event files, from earlier starts too."""
        files = sorted((self.folder / "events").glob("*.jsonl"))
        return [json.loads(line) for path in files for line in path.read_text().split("\n")[:-1]]

    def count(self, kind: str) -> int:
        return sum(event["kind"] == kind for event in self.published())

    def wait_for(self, kind: str, count: int = 1, **fields: object) -> dict[str, Any]:
        """The `count`th such event since this start."""

        def nth() -> dict[str, Any] | None:
            if self.popen.poll() is not None:
                raise RuntimeError(f"the run has ended: {self.log.read_text()}")
            wanted = ({"kind": kind} | fields).items()
            found = [
                e for e in self.published() if e["sequence"] > self._earlier and e.items() >= wanted
            ]
            return found[count - 1] if len(found) >= count else None

        return wait_for(nth)

    def query(self, sql: str) -> list[Any]:
        with closing(
            sqlite3.connect(f"{(self.folder / 'tracks.db').as_uri()}?mode=ro", uri=True)
        ) as db:
            return db.execute(sql).fetchall()

    def finish(self, stop: signal.Signals | None = signal.SIGTERM) -> dict[str, Any]:
        """Its summary, once it has ended well."""
        if stop:
            self.popen.send_signal(stop)
        if self.popen.wait():
            raise RuntimeError(f"the run failed: {self.log.read_text()}")
        return json.loads((self.folder / "summary.json").read_text())

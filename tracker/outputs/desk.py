"""Serves an operator's erasures and corrections inside the run that holds the store."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import islice

from tracker.association.associator import Associator
from tracker.errors import InputError
from tracker.inference.metadata import EmbedderFacts, Label
from tracker.outputs.record import Record
from tracker.store import past, requests
from tracker.store.erasure import answer_when_rewritten
from tracker.store.reader import StoreReader
from tracker.tracking.updates import CameraUpdate

_REQUEST_SECONDS = 0.2


class Desk:
    """`retire` is told of each number that goes, and of its successor if it has one."""

    def __init__(
        self,
        record: Record,
        associator: Associator,
        embedders: Mapping[Label, EmbedderFacts],
        retire: Callable[[int, int | None], None],
    ) -> None:
        self._record, self._associator = record, associator
        self._embedders, self._retire = embedders, retire
        self._asked = -math.inf
        self._erased: set[int] = set()
        """Erased tracklets that their cameras have yet to end."""

    def attend(self) -> None:
        """Now and then, see to a request from another process."""
        if time.monotonic() - self._asked >= _REQUEST_SECONDS and not self._record.store.rewriting:
            self._asked = time.monotonic()
            for request, answer in islice(requests.waiting(self._record.folder), 1):
                try:
                    if "erase" in request:
                        self._erase(request["erase"], answer)
                    else:
                        self._correct(request, answer)
                except InputError as error:
                    answer({"refused": str(error)})

    def without_erased(self, update: CameraUpdate) -> CameraUpdate:
        if self._erased:
            update, self._erased = update.without(self._erased), self._erased - set(update.ended)
        return update

    def _erase(self, number: int, answer: requests.Answer) -> None:
        erased, rewrite = self._record.store.erase(number)
        self._erased |= self._associator.forget(erased.global_id)
        self._retire(erased.global_id, None)
        answer_when_rewritten(erased, rewrite, answer)

    def _correct(self, request: requests.Message, answer: requests.Answer) -> None:
        record, associator = self._record, self._associator
        event = record.store.correct(request, associator.last_number)
        assert event.label and event.global_id and event.other_id
        embedder, both = self._embedders.get(event.label), (event.global_id, event.other_id)
        with closing(StoreReader(record.folder.store)) as store:
            stored = past.tracklets(store, event.label, embedder, associator.names, -math.inf, both)
            associator.correct(event, stored)
        if event.kind == "merged":
            self._retire(*both)
        record.commit()
        answer({"global_id": event.other_id})

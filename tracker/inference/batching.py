"""Gathers pictures into batches: one caller's, or on a GPU those of all the cameras that wait."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from tracker.boxes import Floats, Image

_Job = tuple[Image, Future[list[Floats]]]


class Batcher:
    """`run` gives a model's outputs for up to `size` pictures of one shape.

    If `shared`, batches run one at a time, and each takes in whatever came during the one before.
    So nobody waits for a batch to fill.
    """

    def __init__(self, run: Callable[[list[Image]], list[Floats]], size: int, shared: bool) -> None:
        self._run, self._size, self._shared = run, size, shared
        self._waiting: list[_Job] = []
        self._changed = threading.Condition()
        self._busy = False

    def __call__(self, pictures: Sequence[Image]) -> list[list[Floats]]:
        """The outputs for each picture."""
        jobs: list[_Job] = [(picture, Future()) for picture in pictures]
        if self._shared:
            self._share(jobs)
        else:
            for start in range(0, len(jobs), self._size):
                self._serve(jobs[start : start + self._size])
        return [result.result() for _, result in jobs]

    def _share(self, jobs: list[_Job]) -> None:
        def are_done() -> bool:
            return all(result.done() for _, result in jobs)

        with self._changed:
            self._waiting += jobs
        while True:
            with self._changed:
                self._changed.wait_for(lambda: are_done() or not self._busy)
                if are_done():
                    return
                shape = self._waiting[0][0].shape
                batch = [job for job in self._waiting if job[0].shape == shape][: self._size]
                taken = {result for _, result in batch}
                self._waiting = [job for job in self._waiting if job[1] not in taken]
                self._busy = True
            self._serve(batch)
            with self._changed:
                self._busy = False
                self._changed.notify_all()

    def _serve(self, batch: list[_Job]) -> None:
        try:
            outputs = self._run([picture for picture, _ in batch])
        except BaseException as error:  # every caller in the batch gets it
            for _, result in batch:
                result.set_exception(error)
        else:
            for row, (_, result) in enumerate(batch):
                result.set_result([output[row] for output in outputs])

"""A run's annotated video: gathers every camera's footage, and draws it once tracking is over."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace

from tracker.feeds.feed import Order
from tracker.outputs.folder import RunFolder
from tracker.outputs.mosaic import Footage, write_mosaic
from tracker.outputs.recording import Recording
from tracker.sources.frame import Report
from tracker.store.reader import StoreReader


class RunVideo:
    def __init__(self, folder: RunFolder, names: Sequence[str], orders: Sequence[Order]) -> None:
        self._folder, self._names, self._orders = folder, names, orders
        self.copies = {
            order.camera: Recording(folder.recording(order.camera))
            for order in orders
            if not order.archive
        }
        """Of the live cameras, whose frames they must be shown."""

    def draw(self, last_frames: Sequence[int]) -> Generator[int, None, None]:
        """Yields the frames read so far."""
        footage = []
        for name, order, last in zip(self._names, self._orders, last_frames, strict=True):
            if order.archive:
                frames = replace(order.archive, report=Report()).frames()
                footage.append(Footage(name, frames, order.archive.parts[0].fps, last))
            else:
                self.copies[order.camera].close()
                footage += filter(None, [self.copies[order.camera].footage(name)])
        path = self._folder.further_video() if self.copies else self._folder.video
        with closing(StoreReader(self._folder.store)) as store:
            yield from write_mosaic(path, footage, store)

    def close(self) -> None:
        for copy in self.copies.values():
            copy.close()
            copy.path.unlink(missing_ok=True)

"""The summaries of identities, kept matchable for as long as they are remembered."""

from collections.abc import Container

from tracker.association.gallery import Gallery
from tracker.association.pieces import Piece
from tracker.association.traffic import Census, cameras_of


class Memory:
    def __init__(self, cameras: int) -> None:
        self.gallery = Gallery()
        """Has every summary's identity, and in a crowd also those that have none yet."""
        self.census = Census(cameras)
        """Of the summaries alone."""
        self._summaries: dict[int | None, Piece] = {}

    def __len__(self) -> int:
        return len(self._summaries)

    def __contains__(self, identity: int) -> bool:
        return identity in self._summaries

    def get(self, identity: int | None) -> Piece | None:
        return self._summaries.get(identity)

    def absorb(self, identity: int, piece: Piece) -> None:
        """Fold a piece into an identity's summary. The caller then describes it to the gallery."""
        summary = self._summaries.get(identity) or Piece(None, identity)
        before = cameras_of([summary])
        summary.absorb(piece)
        self._summaries[identity] = summary
        self.census.change(before, cameras_of([summary]))

    def take(self, identity: int) -> Piece | None:
        self.gallery.remove(identity)
        if summary := self._summaries.pop(identity, None):
            self.census.change(cameras_of([summary]), [])
        return summary

    def forget(self, before: float, most: int, spared: Container[int]) -> None:
        """Drop those last seen before a time, and the longest unseen past the most allowed."""
        for identity in self.gallery.stale(before, most):
            if identity not in spared and (summary := self.take(identity)):
                summary.detach()

"""Who is who: the window's tracklets and the memory's summaries, by identity."""

from collections import defaultdict
from collections.abc import Iterable

from tracker.association.memory import Memory
from tracker.association.pieces import Group, Piece


class Roster:
    def __init__(self, cameras: int) -> None:
        self.memory = Memory(cameras)
        self.members: dict[int, Group] = {}
        """Each identity's tracklets in the window."""
        self.renamed: dict[Piece, None] = {}
        """The tracklets whose ID has been set since this was last cleared."""

    def __len__(self) -> int:
        """Any thread may ask."""
        return len(self.memory) + sum(each not in self.memory for each in list(self.members))

    def name(self, piece: Piece, identity: int | None) -> None:
        """Give a tracklet in the window an ID, or take it away."""
        if identity != piece.identity:
            self.dismiss(piece)
            piece.identity = identity
            self.enrol(piece)

    def enrol(self, piece: Piece) -> None:
        self.renamed[piece] = None
        if piece.identity is not None:
            self.members.setdefault(piece.identity, []).append(piece)

    def dismiss(self, piece: Piece) -> None:
        """Take a tracklet out of its identity, which is forgotten if nothing is left of it."""
        self.renamed.pop(piece, None)
        if piece.identity is not None:
            self.members[piece.identity].remove(piece)
            if not self.members[piece.identity]:
                del self.members[piece.identity]
                if piece.identity not in self.memory:
                    self.memory.gallery.remove(piece.identity)

    def group(self, identity: int) -> Group:
        """Its summary, if it has one, and then its tracklets."""
        summary, members = self.memory.get(identity), self.members.get(identity, [])
        return [summary, *members] if summary else [*members]

    def group_of(self, piece: Piece) -> Group:
        return [piece] if piece.identity is None else self.group(piece.identity)

    def grouped(self, pieces: Iterable[Piece]) -> list[Group]:
        """Tracklets as they are grouped now, in their own order, each identity with its summary."""
        groups: dict[int | Piece, Group] = defaultdict(list)
        for piece in pieces:
            key = piece.identity or piece
            if key not in groups and (summary := self.memory.get(piece.identity)):
                groups[key].append(summary)
            groups[key].append(piece)
        return list(groups.values())

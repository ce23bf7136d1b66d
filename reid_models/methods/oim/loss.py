"""The OIM loss: a softmax over remembered vectors, in place of a learned classifier."""

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F

from reid_models.recipe import Section
from reid_models.scenes.scene import UNLABELLED
from reid_models.training import processes


class OIMSettings(Section):
    temperature: PositiveFloat = 0.1
    momentum: float = Field(default=0.5, ge=0, lt=1)
    """The share of a table entry that an update keeps."""
    queue: NonNegativeInt = 5000
    weight: PositiveFloat = 1.0


class LookupTable(nn.Module):
    """One unit vector for each labelled identity; zero until that identity is seen."""

    entries: Tensor

    def __init__(self, size: int, width: int, momentum: float) -> None:
        super().__init__()
        self.momentum = momentum
        self.register_buffer("entries", torch.zeros(size, width))

    def update(self, vectors: Tensor, identities: Tensor) -> None:
        """As if one at a time, in order; each round takes one vector of every identity."""
        turns = (identities[:, None] == identities).tril(-1).sum(dim=1)
        for turn in turns.unique():
            now = turns == turn
            rows = identities[now]
            self.entries[rows] = F.normalize(vectors[now].lerp(self.entries[rows], self.momentum))


class UnlabelledQueue(nn.Module):
    """The latest vectors of people with no label, who are known only to be none of the table's."""

    entries: Tensor
    oldest: Tensor

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.register_buffer("entries", torch.zeros(size, width))
        self.register_buffer("oldest", torch.zeros((), dtype=torch.long))

    def push(self, vectors: Tensor) -> None:
        if size := len(self.entries):
            slots = (self.oldest + torch.arange(len(vectors), device=vectors.device)) % size
            self.entries[slots[-size:]] = vectors[-size:]
            self.oldest.copy_((self.oldest + len(vectors)) % size)


class OIMLoss(nn.Module):
    """Call it for the loss, and `remember` once the gradients are computed."""

    def __init__(self, identities: int, width: int, settings: OIMSettings) -> None:
        super().__init__()
        self.settings = settings
        self.table = LookupTable(identities, width, settings.momentum)
        self.queue = UnlabelledQueue(settings.queue, width)
        self._latest: tuple[Tensor, Tensor] | None = None

    def forward(self, vectors: Tensor, identities: Tensor) -> Tensor:
        """The mean of -ln p over the unit vectors (N, width) whose identity (N,) is known.

        A number past the table's end names two views of one object in this batch alone: each
        stands in for the other's table entry. Negative numbers other than `UNLABELLED` count for
        nothing, as background does.
        """
        vectors = vectors.float()
        size = len(self.table.entries)
        self._latest = vectors.detach(), identities
        passing = identities >= size
        itself = torch.eye(len(vectors), dtype=torch.bool, device=vectors.device)[:, passing]
        twins = (identities[:, None] == identities[passing]) & ~itself
        targets = torch.where(passing, UNLABELLED, identities)
        rows, columns = twins.nonzero(as_tuple=True)
        targets[rows] = size + columns
        known = targets >= 0

        # Dividing by the temperature magnifies half precision's error tenfold or more.
        with torch.autocast(vectors.device.type, enabled=False):
            keys = torch.cat([self.table.entries, vectors[passing].detach(), self.queue.entries])
            logits = vectors[known] @ keys.T / self.settings.temperature
            logits[:, size : size + itself.shape[1]].masked_fill_(itself[known], -torch.inf)
            total = F.cross_entropy(logits, targets[known], reduction="sum")
        return self.settings.weight * total / known.sum().clamp(min=1)

    @torch.no_grad()
    def remember(self) -> None:
        """Write the last batch of every process to the table and queue, so that all agree."""
        if self._latest is None:
            return
        vectors, identities = map(processes.gather, self._latest)
        self._latest = None
        # Mixed precision skips a step that overflows, but the buffers would keep its NaNs.
        finite = vectors.isfinite().all(dim=1)
        labelled = finite & (identities >= 0) & (identities < len(self.table.entries))
        self.table.update(vectors[labelled], identities[labelled])
        self.queue.push(vectors[finite & (identities == UNLABELLED)])

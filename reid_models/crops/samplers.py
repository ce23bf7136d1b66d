"""Which crops go in each batch of an epoch. Every plan is (batches, batch size) of indices."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from reid_models.crops.crop import Indices

CIRCLE = 3
"""An identity and its lookalikes in one batch."""


def shuffled(count: int, batch: int, rng: np.random.Generator) -> Indices:
    """Everything once, in random order; the last batch is filled up from the first."""
    return np.resize(rng.permutation(count), (-(-count // batch), batch))


def identity_groups(
    members: Sequence[Indices],
    identities: int,
    each: int,
    rng: np.random.Generator,
    lookalikes: Indices | None = None,
) -> Indices:
    """P×K batches of `identities` different ones with `each` crops: about one pass over the data.

    An identity is drawn in proportion to its number of crops. With `lookalikes` (identities, N), it
    brings some of its own along (Liao and Shao, CVPR 2022). A batch holds several such circles,
    where the paper has one, so that its batch statistics stay close to the whole set's.
    """
    counts = np.array([len(own) for own in members])
    wanted = min(identities, len(members))

    def batch() -> Indices:
        chosen = rng.choice(len(members), wanted, False, counts / counts.sum()).tolist()
        if lookalikes is not None:
            circles = ([one, *rng.permutation(lookalikes[one])[: CIRCLE - 1]] for one in chosen)
            chosen = list(dict.fromkeys(chain.from_iterable(circles)))[:wanted]
        return np.concatenate([_draw(members[identity], each, rng) for identity in chosen])

    return np.array([batch() for _ in range(-(-counts.sum() // (wanted * each)))])


def anchored_groups(
    members: Sequence[Indices], identities: int, each: int, rng: np.random.Generator
) -> Indices:
    """RRID's released sampler: every crop in turn calls up `each` others of its identity.

    An epoch is `each` passes over the data, and an identity can recur within a batch.
    """
    groups = np.array(
        [
            _draw(own[own != anchor] if len(own) > 1 else own, each, rng)
            for own in members
            for anchor in own
        ]
    )
    return groups[shuffled(len(groups), identities, rng)].reshape(-1, identities * each)


def _draw(pool: Indices, count: int, rng: np.random.Generator) -> Indices:
    """Repeats a crop only when there are too few."""
    return np.resize(rng.permutation(pool), count)

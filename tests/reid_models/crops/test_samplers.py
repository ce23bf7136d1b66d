import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from reid_models.crops import samplers

quick = settings(derandomize=True, deadline=None, max_examples=40)
crop_counts = st.lists(st.integers(1, 9), min_size=2, max_size=12)


def population(counts):
    identities = np.repeat(np.arange(len(counts)), counts)
    return identities, [np.flatnonzero(identities == n) for n in range(len(counts))]


@quick
@given(st.integers(1, 50), st.integers(1, 20))
def test_a_shuffled_epoch_shows_everything_in_full_batches(count, batch):
    plan = samplers.shuffled(count, batch, np.random.default_rng(0))
    assert set(plan.ravel()) == set(range(count))
    assert plan.shape[1] == batch
    assert plan.size < count + batch


@quick
@given(crop_counts, st.integers(2, 5), st.integers(2, 4))
def test_identity_groups_are_distinct_and_repeat_crops_only_when_scarce(counts, groups, each):
    identities, members = population(counts)
    for batch in samplers.identity_groups(members, groups, each, np.random.default_rng(0)):
        assert len(set(identities[batch])) == min(groups, len(counts))
        for group in batch.reshape(-1, each):
            (identity,) = set(identities[group])
            assert len(set(group)) == min(each, counts[identity])


def test_an_anchored_epoch_is_four_passes_of_each_anchors_others():
    identities, members = population([5, 5, 2])
    plan = samplers.anchored_groups(members, 3, 4, np.random.default_rng(0))
    assert plan.shape == (4, 12)
    assert np.bincount(plan.ravel()).tolist() == [4] * 12
    assert all(len(set(group)) == 1 for group in identities[plan].reshape(-1, 4))


def test_each_identity_meets_its_lookalikes_and_none_comes_twice():
    identities, members = population([3] * 12)
    circles = np.arange(12) // 3
    lookalikes = np.array(
        [[n for n in range(12) if n != own and n // 3 == own // 3] for own in range(12)]
    )
    plan = samplers.identity_groups(members, 6, 2, np.random.default_rng(0), lookalikes)
    assert plan.shape == (3, 12)
    for batch in identities[plan]:
        assert (len(set(batch)), len(set(circles[batch]))) == (6, 2)

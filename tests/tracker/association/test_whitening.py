import json

import numpy as np
import pytest

from tracker.association.whitening import Whitening


def test_only_the_direction_in_which_views_vary_is_shrunk_and_that_survives_a_restart():
    whitening, axes = Whitening(), np.eye(64, dtype=np.float32)
    assert (whitening(axes) == axes).all()
    spreads = np.array([0.5, *[0.02] * 63])
    for changes in np.random.default_rng(0).normal(0, spreads, (200, 5, 64)):
        whitening.observe(changes)
    lengths = np.linalg.norm(whitening(axes), axis=1)
    assert lengths[0] < 0.2
    assert lengths[1:].min() > 0.9
    restored = Whitening()
    restored.restore(json.loads(json.dumps(whitening.saved())))
    assert restored(axes) == pytest.approx(whitening(axes), abs=0.01)

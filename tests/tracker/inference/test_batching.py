import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tracker.inference.batching import Batcher


def pictures(values, side=2):
    return [np.full((side, side, 3), value, np.uint8) for value in values]


class Slow:
    """Gives each picture's value, and holds its first batch until told."""

    def __init__(self):
        self.batches, self.go = [], threading.Event()

    def __call__(self, batch):
        self.batches.append(np.stack(batch)[:, 0, 0, 0])
        self.go.wait()
        if 255 in self.batches[-1]:
            raise RuntimeError("the device failed")
        return [self.batches[-1]]


def test_one_callers_pictures_are_cut_into_batches():
    run = Slow()
    run.go.set()
    assert Batcher(run, 2, shared=False)(pictures(range(5))) == [[n] for n in range(5)]
    assert list(map(len, run.batches)) == [2, 2, 1]


def test_cameras_that_wait_share_a_batch_by_shape_and_each_gets_its_own():
    run = Slow()
    batcher = Batcher(run, 8, shared=True)
    asked = [pictures(range(10 * n, 10 * n + 2), side=2 + n % 2) for n in range(9)]
    with ThreadPoolExecutor(9) as pool:
        answers = pool.map(batcher, asked)
        while len(batcher._waiting) + sum(map(len, run.batches)) < 18:
            time.sleep(0.01)
        run.go.set()
    assert list(answers) == [[[10 * n], [10 * n + 1]] for n in range(9)]
    assert len(run.batches) <= 4
    assert max(map(len, run.batches)) == 8


def test_a_failure_reaches_its_caller_and_blocks_nobody():
    run = Slow()
    run.go.set()
    batcher = Batcher(run, 4, shared=True)
    with pytest.raises(RuntimeError, match="the device failed"):
        batcher(pictures([255]))
    assert batcher(pictures([7])) == [[7]]

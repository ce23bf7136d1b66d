from pathlib import Path

import pytest
import torch
from torch.nn import functional as F

from reid_models.crops.crop import Crop
from reid_models.crops.embedder import Summary
from tests.reid_models.toy_crops import untrained

CROPS = [Crop(Path(), identity, camera) for identity in (0, 1) for camera in (0, 1)]


def test_similarity_is_measured_after_taking_off_the_mean():
    summary = Summary(3, None)
    assert summary.similarity() is None
    # Less their mean, these point at 0, 90, 180 and 270 degrees.
    summary.fit(torch.tensor([[0.6, 0, 0.8], [0, 0.6, 0.8], [-0.6, 0, 0.8], [0, -0.6, 0.8]]), CROPS)
    similarity = summary.similarity()
    assert similarity.mean_vector == pytest.approx((0, 0, 0.8))
    assert (similarity.same, similarity.different_spread) == pytest.approx((0, 0.5), abs=1e-6)


def test_shortening_keeps_the_cosines_of_vectors_that_fit():
    torch.manual_seed(0)
    vectors = F.normalize(torch.randn(4, 2) @ torch.randn(2, 9))
    summary = Summary(9, 2)
    summary.fit(vectors, CROPS)
    short = vectors @ summary.components.T
    torch.testing.assert_close(short @ short.T, vectors @ vectors.T)


def test_a_mirrored_vector_is_the_same_for_the_mirror_image():
    embed = untrained("rrid").eval().unit_vectors()
    images = torch.randn(2, 3, 96, 64)
    torch.testing.assert_close(embed(images), embed(images.flip(3)))

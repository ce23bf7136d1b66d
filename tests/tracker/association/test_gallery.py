import numpy as np

from tracker.association.gallery import Gallery
from tracker.association.pieces import Piece, Visit
from tracker.inference.embedder import normalised


def put(gallery, identity, vector, camera=0, end=0.0):
    gallery.put([[Piece(None, identity, [Visit(camera, end, end)])]], vector[None], np.ones(1))


def test_each_identity_keeps_its_own_vector_through_any_puts_and_removals():
    random, gallery, held = np.random.default_rng(0), Gallery(), {}
    for identity in random.integers(1, 120, 1000).tolist():
        if random.random() < 0.3:
            gallery.remove(identity)
            held.pop(identity, None)
        else:
            held[identity] = random.normal(size=16)
            put(gallery, identity, held[identity])
    assert sorted(gallery.rows["identity"]) == sorted(held)
    assert np.allclose(gallery.compare(list(held), np.array([*held.values()]))[0], 1)


def test_a_search_is_narrowed_by_camera_or_by_time():
    gallery, twin = Gallery(), normalised(np.ones(4, np.float32))
    for identity in range(1, 5):
        put(gallery, identity, twin, camera=identity - 1, end=identity)
    nearby = gallery.alike_nearby(twin[None], np.array([[True, False, True, False]]))
    assert [gallery.rows["identity"][rows].tolist() for _, rows, _ in nearby] == [[1], [3]]
    _, rows, _ = gallery.alike_lately(twin[None], np.array([0]), most=2)
    assert sorted(gallery.rows["identity"][rows]) == [3, 4]

import numpy as np

from reid_models.methods.oim.graph import paired_rows

RNG = np.random.default_rng(0)
OUTPUTS = [RNG.random((2, 20, width), np.float32) for width in (4, 2, 8)]


def error(found):
    return max(abs(a - b).max() for a, b in zip(*paired_rows(OUTPUTS, found), strict=True))


def test_the_order_of_rows_and_a_few_other_rows_do_not_matter():
    assert error([output[:, :1:-1] for output in OUTPUTS]) == 0


def test_vectors_on_the_wrong_boxes_do():
    assert error([*OUTPUTS[:2], OUTPUTS[2][:, ::-1]]) > 0.1


def test_many_missing_rows_are_left_for_the_shape_check():
    expected, found = paired_rows(OUTPUTS, [output[:, :5] for output in OUTPUTS])
    assert expected[0].shape != found[0].shape

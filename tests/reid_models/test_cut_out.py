import numpy as np
import pytest

from reid_models import cut_out
from reid_models.scenes.cutouts import read_cutouts, read_figure
from tests.reid_models.scenes import drawn_sets as drawn
from tracker.errors import InputError


def cut(folder, names, people, *flags):
    mask = np.zeros((drawn.HEIGHT, drawn.WIDTH), np.uint8)
    for value, (x, y, width, height) in enumerate(drawn.SLOTS[: len(people)], start=1):
        mask[y : y + height, x : x + width] = value
    for name in names:
        drawn.save(folder / f"images/{name}.png", drawn.frame_of(people))
        drawn.save(folder / f"masks/{name}_mask.png", mask)
    places = [str(folder / name) for name in ("images", "masks", "out")]
    cut_out.main([*places[:2], "--class", "vehicle", "--output", places[2], *flags])
    return read_cutouts(folder / "out", 0)


def test_each_instance_becomes_a_figure(tmp_path):
    figures = [read_figure(each.views[0]) for each in cut(tmp_path, ["a"], [1, 2], "--instances")]
    assert [figure.shape for figure in figures] == [(60, 24, 4), (64, 26, 4)]
    assert figures[1][30, 12].tolist() == [0, 255, 0, 255]


def test_views_share_an_identity(tmp_path):
    found = cut(tmp_path, ["van_01", "van_02", "bus_01"], [1], "--views")
    assert [len(each.views) for each in found] == [1, 2]


def test_a_figure_in_pieces_is_left_out(tmp_path):
    assert cut(tmp_path, ["a"], [1, 2]) == []


def test_a_picture_without_a_clear_ground_is_no_cut_out(tmp_path):
    drawn.save(tmp_path / "a.png", drawn.frame_of([1]))
    with pytest.raises(InputError, match="clear ground"):
        read_figure(tmp_path / "a.png")

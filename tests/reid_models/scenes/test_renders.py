import numpy as np
import pytest

from reid_models.crops.layouts import read_crop_set
from reid_models.scenes import renders
from reid_models.scenes.layouts import read_training
from tracker.demo.cars import Car
from tracker.demo.people import Person
from tracker.demo.script import CAST
from tracker.errors import InputError


def test_the_renders_are_sets_that_training_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(renders, "STREETS", 1)
    command = ["--output", str(tmp_path / "out"), "--scenes=6", "--people=2", "--vehicles=3"]
    renders.main(command)
    scenes = read_training([tmp_path / "out/rendered_scenes"]).scenes
    assert len(scenes) == 6
    assert {label for scene in scenes for label in scene.objects.sure.labels} == {0, 1}
    cars = read_crop_set(tmp_path / "out/vehicles").train
    assert (len(cars), len({crop.identity for crop in cars})) == (36, 3)
    assert "0002/06.jpg,rear\n" in (tmp_path / "out/vehicles/viewpoints.csv").read_text()
    with pytest.raises(InputError, match="already exists"):
        renders.main(command)


def test_random_figures_are_never_the_demos_own():
    rng = np.random.default_rng(0)
    drawn = {kind.random(rng) for kind in (Person, Car) for _ in range(500)}
    assert len(drawn) == 1000
    assert drawn.isdisjoint(actor.figure for actor in CAST)

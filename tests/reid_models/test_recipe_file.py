import pytest

from reid_models.methods import method_named
from reid_models.recipe_file import built_in_recipes, load_recipe
from tracker.errors import InputError


@pytest.mark.parametrize("name", built_in_recipes())
def test_every_built_in_recipe_schedules_its_methods_stages(name):
    recipe = load_recipe(name, ["model.embedder=a.onnx"] if name == "sggnn_frozen" else [])
    assert tuple(recipe.stages) == method_named(recipe.method).stage_names


def test_a_recipe_is_found_by_name_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_recipe("configs/recipes/rrid.yaml") == load_recipe("rrid")
    with pytest.raises(InputError, match=r"no such file; the built-in recipes are .*pcb_small"):
        load_recipe("elsewhere/rrid.yaml")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.scale=[2]", 'model.scale: unknown key; did you mean "scales"'),
        ("method=pbc", "method: should be one of pcb"),
        ("data.batch=30", "batch should be per_identity times"),
        ("data.sampler=shuffled", "the triplet loss needs P×K batches"),
        ("stages.rrid.rate=nan", "stages.rrid.rate"),
        ("stages.rrid={rate: 1}", "give epochs or steps"),
        ("stages.rid.steps=3", "stages.rid: unknown stage; rrid has rrid"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(InputError, match=message):
        load_recipe("rrid", [override])

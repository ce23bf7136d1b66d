"""Finds a recipe by path or by name, and reads it."""

from collections.abc import Iterable
from pathlib import Path

import configs
from reid_models.methods import METHODS, method_named
from reid_models.recipe import Recipe
from tracker.errors import InputError
from tracker.yaml_file import apply_overrides, read_yaml, validate

BUILT_IN = Path(configs.__file__).parent / "recipes"


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def load_recipe(source: str | Path, overrides: Iterable[str] = ()) -> Recipe:
    """Read a YAML file, or a built-in recipe such as `pcb_small`, with `KEY=VALUE` overrides."""
    path = Path(source)
    if not path.is_file():
        name = str(source).removeprefix("configs/recipes/").removesuffix(".yaml")
        if name not in built_in_recipes():
            raise InputError(
                f"{source}: no such file; the built-in recipes are {', '.join(built_in_recipes())}"
            )
        path = BUILT_IN / f"{name}.yaml"
    values = read_yaml(path)
    apply_overrides(values, overrides)
    if not isinstance(values.get("method"), str) or values["method"] not in METHODS:
        raise InputError(f"{source}: method: should be one of {', '.join(METHODS)}")
    kind = method_named(values["method"])
    if isinstance(stages := values.get("stages"), dict):
        for name in sorted(set(stages) ^ set(kind.stage_names), key=kind.stage_names.count):
            cause = "unknown stage" if name in stages else "missing (0 steps skips a stage)"
            known = ", ".join(kind.stage_names)
            raise InputError(f"{source}: stages.{name}: {cause}; {values['method']} has {known}")
    return validate(kind.recipe_type, values, source)

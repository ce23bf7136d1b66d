"""The models that ship with the package."""

from pathlib import Path

BUILT_IN = ("oim", "person", "vehicle", "person_reranker")
NO_MODEL = "none"


def model_path(model: str | Path) -> Path:
    """The file that a built-in name stands for. Anything else is a path already."""
    return Path(__file__).with_name(f"{model}.onnx") if str(model) in BUILT_IN else Path(model)

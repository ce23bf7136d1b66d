"""The models that ship with the package."""

from pathlib import Path

BUILT_IN = ("oim", "person", "vehicle", "person_reranker")
NO_MODEL = "none"


def model_path(model: str | Path, on_cpu: bool = False) -> Path:
    """The file that a built-in name stands for. Anything else is a path already.

    A CPU runs the detector nearly twice as fast in 8 bits, which a GPU has no kernels for.
    """
    if str(model) not in BUILT_IN:
        return Path(model)
    suffix = "_int8" if on_cpu and str(model) == "oim" else ""
    return Path(__file__).with_name(f"{model}{suffix}.onnx")

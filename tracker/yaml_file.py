"""Reads a YAML file into a pydantic model, with errors that name the file, the key and the cause.

Every scalar is read as text and typed by the model. YAML's own guesses would turn the name `no`
into False, `01` into 1 and `14:30` into 870.
"""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from tracker.errors import InputError

MAX_BYTES = 1 << 20
MAX_VALUES = 1_000_000

Model = TypeVar("Model", bound=BaseModel)
Place = Sequence[str | int]


class _TextLoader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in rules if tag.endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def read_yaml(path: Path) -> dict[str, Any]:
    """The file's top-level mapping."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB for settings")
    values = _parse(content, str(path))
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected lines of the form `key: value`")
    return values


def apply_overrides(values: dict[str, Any], overrides: Iterable[str]) -> None:
    """Apply `--set` arguments such as `tracking.rate=5` or `cameras.0.fps=7`, in place."""
    for override in overrides:
        key, equals, text = override.partition("=")
        if not (key and equals):
            raise InputError(f"--set {key}: expected KEY=VALUE")
        set_value(values, key, _parse(text, f"--set {key}"))


def set_value(values: dict[str, Any], key: str, value: object) -> None:
    """Set a dotted key, making the sections on its way."""
    *sections, last = key.replace("[", ".").replace("]", "").split(".")
    node: Any = values
    try:
        for part in sections:
            if isinstance(node, dict) and node.get(part) is None:
                node[part] = {}
            node = node[int(part) if isinstance(node, list) else part]
        node[int(last) if isinstance(node, list) else last] = value
    except (IndexError, TypeError, ValueError):
        raise InputError(f"{key}: the settings have no such place") from None


def validate(model: type[Model], values: object, origin: str | Path) -> Model:
    """Check `values` against the model; `origin` is what the error calls their source."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        error = min(failure.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = error["loc"]
    if error["type"] == "extra_forbidden":
        known = _keys_at(model, place[:-1])
        close = difflib.get_close_matches(str(place[-1]).lower(), known, n=1)
        hint = f'did you mean "{close[0]}"?' if close else f"expected one of {', '.join(known)}"
        cause = f"unknown key; {hint}" if known else "unknown key"
    elif error["type"] == "missing":
        cause = "missing"
    elif error["type"] == "model_type":
        cause = "expected keys and values, as in {key: value}"
    else:
        cause = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    raise InputError(": ".join(filter(None, [str(origin), _spell(place), cause])))


def _parse(content: bytes | str, origin: str) -> Any:
    try:
        loader = _TextLoader(content)
        root = loader.get_single_node()
        if root is None:
            return None
        if _count_values(root, (), {}, origin) > MAX_VALUES:
            raise InputError(f"{origin}: its aliases expand past the limit of {MAX_VALUES} values")
        return loader.construct_document(root)
    except yaml.reader.ReaderError as error:
        cause = f"not UTF-8 text at byte {error.position}; save it as UTF-8"
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"line {line}: not valid YAML: {error.problem}"
        if "'\\t'" in cause:
            cause += "; use spaces, not tabs"
        elif "'%'" in cause or "alias" in f"{cause} {error.context}":
            cause += "; put a value that starts with % or * in quotes"
        elif isinstance(content, bytes) and "\xa0".encode() in content:
            cause += "; the file holds non-breaking spaces, as pasted from a page: retype them"
        elif "escape" in cause:
            cause += "; put a path with backslashes in single quotes"
    except RecursionError:
        cause = "nested too deeply"
    raise InputError(f"{origin}: {cause}")


def _count_values(node: yaml.Node, place: Place, counted: dict[int, int], origin: str) -> int:
    """The number of values once aliases are expanded. Refuses a repeated key on the way."""
    if id(node) not in counted:
        children: dict[str | int, yaml.Node] = {}
        if isinstance(node, yaml.SequenceNode):
            children = dict(enumerate(node.value))
        elif isinstance(node, yaml.MappingNode):
            for key, child in node.value:
                line = key.start_mark.line + 1
                if not isinstance(key, yaml.ScalarNode):
                    raise InputError(f"{origin}: line {line}: a key must be a plain word")
                if key.value in children:
                    name = _spell([*place, key.value])
                    raise InputError(f"{origin}: {name}: repeated key on line {line}; keep one")
                children[key.value] = child
        counted[id(node)] = 1 + sum(
            _count_values(child, [*place, key], counted, origin) for key, child in children.items()
        )
    return counted[id(node)]


def _spell(place: Place) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in place).removeprefix(".")


def _keys_at(annotation: Any, place: Place) -> list[str]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for inner in get_args(annotation) for key in _keys_at(inner, place)]
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    names = [part for part in place if isinstance(part, str)]
    if not names:
        return list(fields)
    return _keys_at(fields[names[0]].annotation, names[1:]) if names[0] in fields else []

"""Reads the small files that come with a data set, with errors that name the file and line."""

import csv
import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from tracker.errors import InputError

# What NumPy arrays and scalars are rebuilt with. Any other name in a pickle could be code.
_PLAIN_DATA = {
    ("_codecs", "encode"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    """Turn a failure to read `path`, or to find `expected` in it, into one line."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (
        AttributeError,
        EOFError,
        LookupError,
        ParseError,
        TypeError,
        ValueError,
        csv.Error,
        pickle.UnpicklingError,
    ) as error:
        raise InputError(f"{path}: expected {expected} ({error!r})") from None


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Each line's number and fields, which commas, semicolons, tabs or spaces separate."""
    rows = []
    with reading(path, "a table"):
        for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
            separator = next((mark for mark in "\t;," if mark in line), " ")
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            fields = [field.strip() for field in fields if field.strip()]
            if fields and not fields[0].startswith("#"):
                rows.append((number, fields))
    return rows


def read_numbered_names(path: Path) -> list[tuple[str, int]]:
    """Lines of a name and a whole number."""
    rows = read_rows(path)
    for number, fields in rows:
        if len(fields) != 2 or not fields[1].isdecimal():
            raise InputError(f"{path}: line {number}: expected a name and a whole number")
    return [(name, int(value)) for _, (name, value) in rows]


def read_json(path: Path) -> Any:
    with reading(path, "JSON"):
        return json.loads(path.read_bytes())


def read_plain_pickle(path: Path) -> Any:
    """A pickle of lists, dicts, numbers, text and arrays, from Python 2 or 3."""

    class PlainUnpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            module = module.replace("numpy.core", "numpy._core")
            if (module, name) not in _PLAIN_DATA:
                raise InputError(f"{path}: refused, as it would run {module}.{name}")
            return super().find_class(module, name)

    with reading(path, "a pickle"), path.open("rb") as file:
        return PlainUnpickler(file, encoding="latin1").load()

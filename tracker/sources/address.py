"""What a `source` names: a device, a URL or a path. Keeps a URL's secrets out of every message."""

import os
import re
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

from tracker.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
# The user and password run to the last @, since people paste passwords with @ and / in them.
_URL = re.compile(r"(?P<scheme>[a-zA-Z][\w+.-]+://)(?:(?P<login>.*)@)?(?P<rest>.*)", re.DOTALL)


def is_url(source: str) -> bool:
    return _URL.fullmatch(source) is not None


def is_device(source: str) -> bool:
    return re.fullmatch(r"(/dev/video)?[0-9]{1,3}", source) is not None


def expand(source: str) -> str:
    """Fill in ${VARIABLE}s. In a URL's user and password, values are percent-encoded."""
    url = _URL.fullmatch(source)
    if not (url and url["login"]):
        return _VARIABLE.sub(_value_of, source)
    typed = quote(url["login"], safe=":%${}")
    login = _VARIABLE.sub(lambda name: quote(_value_of(name), safe=""), typed)
    return f"{url['scheme']}{login}@{_VARIABLE.sub(_value_of, url['rest'])}"


def redact(source: str) -> str:
    """A URL without its login, its query's values or a password in its path."""
    url = _URL.fullmatch(source)
    if not url:
        return source
    rest = re.sub(r"(?i)((?:pass\w*|pwd|token|key)=)[^&?]*", r"\1***", url["rest"])
    address, mark, query = rest.partition("?")
    hidden = re.sub(r"(^|&)([^&=]*=)?[^&]*", r"\1\2***", query) if query else ""
    return f"{url['scheme']}{'***@' if url['login'] else ''}{address}{mark}{hidden}"


def locate(text: str, folder: Path) -> Path:
    """A path relative to `folder`, as typed on this system or on Windows."""
    path = folder / Path(text).expanduser()
    windows = folder / PureWindowsPath(text).as_posix()
    return windows if not os.path.exists(path) and os.path.exists(windows) else path  # noqa: PTH110


def _value_of(name: re.Match[str]) -> str:
    if name[1] not in os.environ:
        raise InputError(f"the environment variable {name[1]} is not set")
    return os.environ[name[1]]

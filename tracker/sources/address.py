"""What a `source` names: a device, a URL or a path. Keeps a URL's secrets out of every message."""

import os
import re
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

from tracker.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_URL = re.compile(
    r"""(?P<scheme>[a-zA-Z][\w+.-]+://)
    # People paste passwords with @ and / in them, so a login runs to the last @,
    # unless the URL starts with a host and that @ is in its path.
    (?:(?![^/@:]*(?::\d+)?/)(?P<login>.*)@)?
    (?P<rest>.*)""",
    re.DOTALL | re.VERBOSE,
)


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
    login, _, rest = source.removeprefix(url["scheme"]).rpartition("@")
    rest = re.sub(r"(?i)((?:pass\w*|pwd|token|key)=)[^&?]*", r"\1***", rest)
    address, mark, query = rest.partition("?")
    hidden = re.sub(r"(^|&)([^&=]*=)?[^&]*", r"\1\2***", query) if query else ""
    return f"{url['scheme']}{'***@' if login else ''}{address}{mark}{hidden}"


def locate(text: str, folder: Path) -> Path:
    """A path relative to `folder`, as typed on this system or on Windows."""
    # os.path, because Path's own methods raise on a name that is too long or an unknown ~user.
    path = folder / os.path.expanduser(text)  # noqa: PTH111
    windows = folder / PureWindowsPath(text).as_posix()
    return windows if not os.path.exists(path) and os.path.exists(windows) else path  # noqa: PTH110


def resolve(source: str, folder: Path) -> str:
    """A URL or a device as it is, and anything else as an absolute path that exists.

    A file or folder whose name is a number wins over the device of that number.
    """
    filled = expand(source)
    if is_url(filled):
        return source if is_url(source) else filled
    path = locate(filled, folder).absolute()
    if is_device(filled) and not (path.is_file() or path.is_dir()):
        return filled
    if not os.path.exists(path):  # noqa: PTH110
        # Without its scheme a URL is taken for a path, but its password is still a secret.
        raise InputError(f"{re.sub(r'(?s):.*@', ':***@', str(path))}: no such file or folder")
    return str(path)


def _value_of(name: re.Match[str]) -> str:
    if name[1] not in os.environ:
        raise InputError(f"the environment variable {name[1]} is not set")
    return os.environ[name[1]]

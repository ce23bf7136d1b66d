"""Reads a recording's start from its file name."""

import re
from datetime import UTC, datetime
from pathlib import Path

_FIELDS = {
    **dict.fromkeys("ymdHMSI", r"\d\d"),
    **{"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "s": r"\d{10}"},
    **{"b": r"[A-Za-z]{3}", "p": r"[AaPp][Mm]", "z": r"Z|[-+]\d\d:?\d\d"},
}
_DATE_AND_TIME = re.compile(
    r"(?<!\d)20\d\d(\D?)(?:0[1-9]|1[0-2])(\D?)[0-3]\d(\D{0,4})[0-2]\d(\D?)[0-5]\d(\D?)[0-5]\d"
)


class NamePattern:
    """`strptime` fields, with `%s` for Unix seconds and `*` for anything.

    It may match anywhere in a name. With slashes, it also covers the folders above.
    """

    def __init__(self, text: str) -> None:
        parts = re.findall(r"%.?|[^%]", text)
        self._fields = [part[1:] for part in parts if part.startswith("%")]
        given = set(self._fields)
        for unknown in sorted(given - set(_FIELDS)):
            raise ValueError(f"%{unknown} is not one of %{', %'.join(_FIELDS)}")
        whole = all(given & set(choice) for choice in ("Yy", "mbj", "dj", "HI"))
        if not (whole or given == {"s"}) or len(given) < len(self._fields) or text.count("*") > 4:
            raise ValueError(
                "should be metadata, none, or a pattern with a date and a time, "
                'such as "%Y%m%d_%H%M%S"'
            )
        self._depth = text.count("/") + 1
        self._regex = re.compile(r"(?<!\d)" * text.startswith("%") + "".join(map(_regex, parts)))
        self.resolution_seconds = 1.0 if given & {"S", "s"} else 60.0 if "M" in given else 3600.0

    def read(self, path: Path) -> datetime | None:
        """The first time in the name. It has a zone only if the name states one."""
        for found in self._regex.finditer("/".join(path.parts[-self._depth :])):
            if self._fields == ["s"]:
                return datetime.fromtimestamp(int(found[1]), UTC)
            try:
                return datetime.strptime(" ".join(found.groups()), "%" + " %".join(self._fields))
            except ValueError:
                continue
        return None


def likely_pattern(name: str) -> str | None:
    """The pattern of a date and time that a name seems to hold."""
    found = _DATE_AND_TIME.search(name)
    if not found or "%" in found[0]:
        return None
    return "%Y{}%m{}%d{}%H{}%M{}%S".format(*found.groups())


def _regex(part: str) -> str:
    if part.startswith("%"):
        return f"({_FIELDS[part[1]]})"
    return "[^/]*?" if part == "*" else re.escape(part)

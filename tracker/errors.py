"""Bad input, and how a command reports it."""

import argparse
import re
import sqlite3
import sys
from collections.abc import Callable
from typing import NoReturn


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names the place, the cause and the cure."""


class RunError(RuntimeError):
    """A failure that is not the input's, and that a traceback would not explain."""


class Parser(argparse.ArgumentParser):
    """Reports a wrong flag in one line, as any other bad input."""

    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(command, description=description)

    def error(self, message: str) -> NoReturn:
        # A stray argument may be a URL with a password.
        shown = re.sub(r"://\S*", "://...", message)
        raise InputError(f"{shown}; see {self.prog} --help")


def run_command(main: Callable[[], None]) -> NoReturn:
    """Exit with 0 when done, 2 and one line for bad input, and 1 for anything else."""
    try:
        main()
    except InputError as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(2)
    except (OSError, RunError, sqlite3.OperationalError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("interrupted")
    sys.exit(0)

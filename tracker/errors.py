"""Bad input, and how a command reports it."""

import sys
from collections.abc import Callable
from typing import NoReturn


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names the place, the cause and the cure."""


def run_command(main: Callable[[], None]) -> NoReturn:
    """Exit with 0 when done, 2 and one line for bad input, and 1 for anything else."""
    try:
        main()
    except InputError as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("interrupted")
    sys.exit(0)

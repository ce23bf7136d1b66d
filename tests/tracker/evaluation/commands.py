"""Runs a command as the shell would, without the cost of a new process."""

import sys
from unittest.mock import patch

import pytest

from tracker.errors import run_command


def call(main, capsys, *arguments):
    """The exit status, standard output and standard error."""
    with patch.object(sys, "argv", ["", *map(str, arguments)]), pytest.raises(SystemExit) as end:
        run_command(main)
    return end.value.code, *capsys.readouterr()
